"""The nearest marked cell in a straight line: Felzenszwalb and Huttenlocher's distance transform.

On a grid in degrees the cells narrow towards the poles. Each row then searches with its own cell
width, and measures with the mean of the widths at the two ends.
"""

from dataclasses import dataclass

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood.compute import at, in_parallel, inline, kernel, spans, strips, threads
from overbank_flood.terrain.angles import bearing, face_north

NONE = 2**29

type Point = tuple[float, float]


@dataclass(frozen=True)
class DistanceTransform:
    cell: Array
    """Its flat index."""
    distance: Array
    bearing: Array

    @classmethod
    def of(cls, marked: Array, grid: Grid) -> "DistanceTransform":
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
        face_north(bearings, grid)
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
    owners, source_rows = np.empty(columns + 1, np.int32), np.empty(columns, np.int32)
    east, north = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for row in range(start, stop):
        found, per_metre, size = nearest[row], 1 / widths[row], 0
        for column in range(columns):
            source_rows[column] = source = found[column]
            if abs(source) != NONE:
                rise = (southing[at(source)] - southing[row]) * per_metre
                places[at(size)], costs[at(size)] = column, rise * rise + float(column) * column
                size += 1
        size = _lower_hull(places, costs, size)

        # Mark where each parabola takes over, and carry it along.
        owners[:] = 0
        owners[0] = places[0]
        for index in range(1, size):
            here, before = at(index), at(index - 1)
            crossing = (costs[here] - costs[before]) / (2 * (places[here] - places[before]))
            owners[np.uint32(min(max(crossing + 1, 0.0), columns))] = places[here]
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


@kernel
def _drop_concave(places: Array, costs: Array, count: int) -> int:
    """Drop each point that lies above its two neighbours. With no branch, this is cheap."""
    size, before, here = 1, (places[0], costs[0]), (places[1], costs[1])
    for point in range(2, count):
        after = places[at(point)], costs[at(point)]
        places[at(size)], costs[at(size)] = here
        size += _bends_up(before, here, after)
        before, here = here, after
    places[size], costs[size] = here
    return size + 1


@inline
def _bends_up(first: Point, second: Point, third: Point) -> bool:
    before = (second[1] - first[1]) * (third[0] - second[0])
    return (third[1] - second[1]) * (second[0] - first[0]) > before


@kernel
def _lower_hull(places: Array, costs: Array, count: int) -> int:
    """Move the corners of the points' lower convex hull to the front, and count them."""
    for _ in range(3):
        count = _drop_concave(places, costs, count) if count > 2 else count
    size = 0
    for point in range(count):
        new = places[point], costs[point]
        while size > 1:
            top, under = at(size - 1), at(size - 2)
            if _bends_up((places[under], costs[under]), (places[top], costs[top]), new):
                break
            size -= 1
        places[at(size)], costs[at(size)] = new
        size += 1
    return size
