"""The way for water from one cell to lower ground that cuts through the least ground."""

import heapq
from typing import NamedTuple

import numpy as np

from overbank.api import Array
from overbank_flood.raster import kernel
from overbank_flood.raster.neighbours import EASTWARD, OUTLET, SOUTHWARD

# A channel's bed is uneven by this many metres, so a lower bump is not a dam.
UNEVENNESS = 0.5


class Goal(NamedTuple):
    level: float
    """The height down to which the way would be cut."""
    filled_below: float
    ground_below: float
    """The way ends where either the filled surface or the ground is below its height here."""
    outlet_beyond: float
    """It also ends at an outlet on its own level that is over so many metres from its start."""
    budget: float
    """The most that it may cut, in metres deep times metres long."""
    reach: int
    """The most rows and columns that it may go from its start."""


@kernel
def least_cut(
    start: int, heights: Array, filled: Array, directions: Array, lengths: Array, goal: Goal
) -> tuple[Array, Array]:
    """Dijkstra's search. It gives the way's flat indices, if any, and how far it looked.

    That is in cells to the north, south, west and east.
    """
    rows, columns = heights.shape
    top, left = divmod(start, columns)
    # For each cell within reach, one more than the direction by which the search came to it.
    came_by = np.zeros((2 * goal.reach + 1, 2 * goal.reach + 1), np.uint8)
    came_by[goal.reach, goal.reach] = 1 + OUTLET
    queue, path, farthest = [(0.0, start)], [start], np.zeros(4, np.int64)
    while queue:
        cost, cell = heapq.heappop(queue)
        row, column = divmod(cell, columns)
        down, across = row - top, column - left
        arrived = (
            filled[row, column] < goal.filled_below or heights[row, column] < goal.ground_below
        )
        if filled[row, column] == goal.level and not arrived:
            away = np.hypot(down * lengths[row, 1], across * lengths[row, 0])
            arrived = away > goal.outlet_beyond and directions[row, column] == OUTLET
        if arrived:
            while down or across:
                path.insert(1, (top + down) * columns + left + across)
                way = came_by[goal.reach + down, goal.reach + across] - 1
                down, across = down - SOUTHWARD[way], across - EASTWARD[way]
            return np.array(path), farthest
        for way in range(8):
            south, east = down + SOUTHWARD[way], across + EASTWARD[way]
            steps, place = max(abs(south), abs(east)), (top + south, left + east)
            on_grid = 0 <= place[0] < rows and 0 <= place[1] < columns
            if (
                steps <= goal.reach
                and on_grid
                and not came_by[goal.reach + south, goal.reach + east]
            ):
                cut = heights[place] - goal.level - UNEVENNESS
                # Of two ways that cut nothing, the shorter is the cheaper.
                onward = cost + lengths[row, way] * ((cut if cut > 0 else 0.0) + 0.001)
                # A blank sea has no ground to cut, so one that lies higher would all be searched.
                is_higher_sea = (
                    np.isnan(cut) and filled[place] > goal.level and directions[place] == OUTLET
                )
                if onward < goal.budget and not np.isnan(filled[place]) and not is_higher_sea:
                    came_by[goal.reach + south, goal.reach + east] = 1 + way
                    heapq.heappush(queue, (onward, place[0] * columns + place[1]))
                    for side, cells in enumerate((-south, south, -east, east)):
                        farthest[side] = max(farthest[side], cells)
    return np.empty(0, np.int64), farthest
