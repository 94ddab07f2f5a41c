"""The nearest marked cell in a straight line: Felzenszwalb and Huttenlocher's distance transform.

On a grid in degrees the cells narrow towards the poles. Each row then searches with its own cell
width, and measures with the mean of the widths at the two ends.
"""

from dataclasses import dataclass

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood.compute import at, in_parallel, kernel, spans, strips, threads
from overbank_flood.terrain.angles import bearing

NONE = 2**29


@dataclass(frozen=True)
class Nearest:
    cell: Array
    """Its flat index."""
    distance: Array
    bearing: Array

    @classmethod
    def of(cls, marked: Array, grid: Grid) -> "Nearest":
        """`marked` must have a cell set."""
        cell = np.empty(marked.shape, np.int32)
        distance, bearings = np.empty(marked.shape, np.float32), np.empty(marked.shape, np.float32)
        widths, heights = grid.cell_size
        southing = np.cumsum(heights) - heights / 2
        bands = spans(marked.shape[1], -(-marked.shape[1] // threads()))
        in_parallel(lambda band: _search_columns(marked, band.start, band.stop, cell), bands)
        in_parallel(
            lambda rows: _search_rows(
                rows.start, rows.stop, widths, southing, cell, distance, bearings
            ),
            strips(marked.shape),
        )
        return cls(cell, distance, bearings)


@kernel
def _search_columns(marked: Array, start: int, stop: int, nearest: Array) -> None:
    """The row of the nearest marked cell in the same column."""
    last = np.full(stop - start, -NONE, np.int32)
    for row in range(len(marked)):
        marks, found = marked[row, start:stop], nearest[row, start:stop]
        for column in range(len(last)):
            found[column] = last[column] = np.int32(row) if marks[column] else last[column]
    last[:] = NONE
    for row in range(len(marked) - 1, -1, -1):
        found = nearest[row, start:stop]
        for column in range(len(last)):
            above = found[column]
            below = last[column] = above if above == row else last[column]
            found[column] = below if below - row < row - above else above


@kernel
def _search_rows(
    start: int,
    stop: int,
    widths: Array,
    southing: Array,
    nearest: Array,
    distances: Array,
    bearings: Array,
) -> None:
    """Each column offers a parabola of squared distances; a row takes their lower envelope."""
    columns = nearest.shape[1]
    places, costs = np.empty(columns + 1), np.empty(columns + 1)
    source_rows = np.empty(columns, np.int32)
    owners = np.empty(columns + 1, np.int32)
    east, north = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for row in range(start, stop):
        found = nearest[row]
        per_metre = 1 / widths[row]
        size = 0
        for column in range(columns):
            source_rows[column] = source = found[column]
            if abs(source) == NONE:
                continue
            rise = (southing[at(source)] - southing[row]) * per_metre
            cost = rise * rise + float(column) * column
            while size > 1:
                top, under = at(size - 1), at(size - 2)
                before = (costs[top] - costs[under]) * (column - places[top])
                if (cost - costs[top]) * (places[top] - places[under]) > before:
                    break
                size -= 1
            places[at(size)], costs[at(size)] = column, cost
            size += 1

        # Mark where each parabola takes over, and carry it along.
        owners[:] = 0
        owners[0] = places[0]
        for index in range(1, size):
            crossing = (costs[index] - costs[index - 1]) / (2 * (places[index] - places[index - 1]))
            owners[at(min(max(crossing + 1, 0.0), columns))] = places[index]
        owner = np.int32(0)
        for column in range(columns):
            owner = max(owner, owners[column])
            source = at(source_rows[at(owner)])
            found[column] = np.int32(source) * columns + owner
            east[column] = (owner - column) * (widths[row] + widths[source]) * 0.5
            north[column] = southing[row] - southing[source]
        for column in range(columns):
            x, y = east[column], north[column]
            distances[row, column] = np.sqrt(x * x + y * y)
            bearings[row, column] = bearing(x, y)
