"""Finding values such as -9999 that mean no data, in files that do not declare them."""

from itertools import product
from typing import Any

import numpy as np

from overbank.core.context import Note
from overbank.core.types import Array

FILL_VALUES = (
    *(-999, -999.9, -9999, -9999.9, -32767, -32768, -99999, -999999, -(2**31)),
    *(9999, 99999, 999999),
)
HUGE = 1e30

# A cell continues its surroundings if it lies between its neighbours, give or take this share.
NEAR = 0.02
MAX_EXAMINED = 100_000


def without_fill_values(values: Array, stored: np.dtype[Any], note: Note) -> Array:
    """Replace undeclared fill values with NaN, and leave a note if there were any.

    `stored` is the file's own data type, whose largest integer is a common fill value too.
    """
    top = [np.iinfo(stored).max] if stored.kind in "iu" and stored.itemsize > 1 else []
    suspects = np.array([*FILL_VALUES, *top], np.float32)
    present, huge = set(), False
    # Work in chunks, so that each stays in the processor's cache for all the passes over it.
    for part in np.array_split(values.ravel(), values.size // 2**17 + 1):
        low, high = np.fmin.reduce(part), np.fmax.reduce(part)
        present |= {
            each for each in suspects[(low <= suspects) & (suspects <= high)] if each in part
        }
        huge |= max(-low, high) >= HUGE
    if not (present or huge):
        return values
    untagged = np.abs(values) >= HUGE
    others = np.where(untagged | np.isin(values, list(present)), np.float32(np.nan), values)
    for value in present:
        if not _is_measured(value, cells := values == value, others):
            untagged |= cells
    if not untagged.any():
        return values
    found = ", ".join(f"{value:g}" for value in np.unique(values[untagged]))
    note(f"{np.count_nonzero(untagged):,} cells hold the fill value {found}; read as no data.")
    return np.where(untagged, np.float32(np.nan), values)


def _is_measured(value: float, cells: Array, others: Array) -> bool:
    """Whether a suspect value is a real measurement, because it fits its neighbours.

    Land does reach 9999 ft and the sea bed -999 m, but not with a cliff on every side. A rough
    layer such as population has cliffs everywhere, so a single cell is also accepted if its value
    lies within the range of the others.
    """
    places = np.flatnonzero(cells)
    if len(places) == 1 and np.fmin.reduce(others, None) < value < np.fmax.reduce(others, None):
        return True
    places = places[np.linspace(0, len(places) - 1, min(len(places), MAX_EXAMINED)).astype(int)]
    rows, columns = np.divmod(places, cells.shape[1])
    rises = np.array(
        [
            others[
                (rows + south).clip(0, len(cells) - 1), (columns + east).clip(0, cells.shape[1] - 1)
            ]
            - value
            for south, east in product((-1, 0, 1), repeat=2)
        ]
    )
    near = NEAR * abs(value)
    continues = (rises >= -near).any(axis=0) & (rises <= near).any(axis=0)
    return bool(2 * continues.sum() > (~np.isnan(rises)).any(axis=0).sum())
