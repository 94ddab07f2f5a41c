"""The values, such as -9999, that stand for no data in files that do not declare them."""

import numpy as np
import pandas as pd

NINES = (9999, 99999, 999999)
FILL_VALUES = (
    *(-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -32767, -32768, -99999, -999999, -(2**31)),
    *NINES,
)
HUGE = 1e30
"""Every value as large as this is a fill value."""

# A raster's -99 is often a height, and its own data type says which integer is the largest.
ONLY_IN_TABLES = (-99, -99.9, -99.99, 32767, 65535)


def is_fill_value(readings: pd.Series) -> pd.Series:
    """Which of a column's numbers stand for no data.

    A river can carry 9999 ft³/s, so a positive one counts only if it is over twice any reading.
    """
    # In 32 bits, since that may be all that the file kept of -9999.9.
    rounded = readings.astype(float).clip(-HUGE, HUGE).astype(np.float32)
    suspect = rounded.isin(np.array([*FILL_VALUES, *ONLY_IN_TABLES, -HUGE, HUGE], np.float32))
    return suspect & ~readings.between(0, 2 * readings[~suspect].max())
