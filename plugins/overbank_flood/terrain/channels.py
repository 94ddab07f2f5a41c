"""The way that a river takes from where it enters the DEM.

The edge is an outlet, so a bridge or a little noise downstream turns a river's flow back out of
it. The true way is then the one that cuts least ground, as in least-cost breaching.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from overbank.api import Array
from overbank_flood.compute import kernel
from overbank_flood.terrain.neighbours import EASTWARD, OUTLET, SOUTHWARD, offsets

# A channel's bed is uneven by this many metres, so a lower bump is not a dam.
UNEVENNESS = 0.5


@dataclass(frozen=True)
class Channels:
    heights: Array
    filled: Array
    directions: Array
    lengths: Array

    def breach(self, entry: int, budget: float, apart: float) -> Array:
        """The cells from `entry` to lower ground, or to an outlet as low and `apart` m from it.

        There are none if the cut would exceed `budget`, in metres deep times metres long.
        """
        came_by = np.zeros(self.heights.shape, np.uint8)
        grids = self.heights, self.filled, self.directions, self.lengths, came_by
        end = _search(int(entry), *grids, float(budget), float(apart))
        if end < 0:
            return np.empty(0, np.int64)
        return _walk(end, came_by.ravel(), np.append(0, -self._moves), came_by.size)[::-1]

    def downstream(self, cell: int, most: int | None = None) -> Array:
        """The cells along the flow from this one, itself included."""
        return _walk(int(cell), self.directions.ravel(), self._moves, most or self.directions.size)

    def redirect(self, path: Array) -> None:
        ways = (np.diff(path)[:, np.newaxis] == self._moves).argmax(axis=1)
        self.directions.ravel()[path[:-1]] = ways

    def offsets_along(self, path: Array) -> Array:
        """Metres south and east of its first cell."""
        rows, columns = np.divmod(path, self.heights.shape[1])
        width, height = self.lengths[rows[0], :2]
        return np.column_stack([(rows - rows[0]) * height, (columns - columns[0]) * width])

    @property
    def _moves(self) -> Array:
        return offsets(self.heights.shape[1])


@kernel
def _search(
    entry: int,
    heights: Array,
    filled: Array,
    directions: Array,
    lengths: Array,
    came_by: Array,
    budget: float,
    apart: float,
) -> int:
    rows, columns = heights.shape
    top, left = divmod(entry, columns)
    level = filled[top, left]
    came_by[top, left] = 1 + OUTLET
    queue = [(0.0, entry)]
    while queue:
        cost, cell = heapq.heappop(queue)
        row, column = divmod(cell, columns)
        away = np.hypot((row - top) * lengths[row, 1], (column - left) * lengths[row, 0])
        way_out = directions[row, column] == OUTLET and away > apart
        if filled[row, column] < level or (way_out and filled[row, column] == level):
            return int(cell)
        for way in range(8):
            south, east = row + SOUTHWARD[way], column + EASTWARD[way]
            if 0 <= south < rows and 0 <= east < columns and not came_by[south, east]:
                cut = heights[south, east] - level - UNEVENNESS
                # Of two ways that cut nothing, the shorter is the cheaper.
                onward = cost + lengths[row, way] * ((cut if cut > 0 else 0.0) + 0.001)
                if onward < budget and not np.isnan(filled[south, east]):
                    came_by[south, east] = 1 + way
                    heapq.heappush(queue, (onward, south * columns + east))
    return -1


@kernel
def _walk(cell: int, ways: Array, moves: Array, most: int) -> Array:
    """The cells on the way from one, until a code that does not move."""
    path = [cell]
    while moves[ways[cell]] and len(path) < most:
        cell += moves[ways[cell]]
        path.append(cell)
    return np.array(path)
