"""The cells at the edge of the data."""

import numpy as np

from overbank.api import Array
from overbank_flood.compute import framed, in_parallel, kernel, strips


def edge_cells(heights: Array) -> Array:
    """The flat indices of the cells that have a height, and a side on one that has none."""
    columns = heights.shape[1]
    parts = in_parallel(
        lambda rows: np.flatnonzero(_on_edge(framed(heights, rows))) + rows.start * columns,
        strips(heights.shape),
    )
    return np.concatenate(parts)


@kernel
def _on_edge(frame: Array) -> Array:
    found = np.empty((frame.shape[0] - 2, frame.shape[1] - 2), np.bool_)
    for row in range(found.shape[0]):
        above, here, below = frame[row], frame[row + 1], frame[row + 2]
        for column in range(found.shape[1]):
            around = above[column + 1] + below[column + 1] + here[column] + here[column + 2]
            found[row, column] = np.isnan(around) & ~np.isnan(here[column + 1])
    return found
