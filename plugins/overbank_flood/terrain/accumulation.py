"""Flow accumulation within a tile, and the order of cells that it finds on the way.

Each strip sorts and sums what it can alone. The cells downstream of a join between strips, a few
in a hundred, are finished afterwards in one walk. Sums of float32 weights are exact in float64, so
they do not depend on the order of adding.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from overbank.api import Array
from overbank_flood.compute import at, framed, in_parallel, kernel, strips
from overbank_flood.terrain.neighbours import (
    EASTWARD,
    FLAT,
    NO_DATA,
    OPPOSITE,
    SOUTHWARD,
    offsets,
)


@dataclass(frozen=True)
class FlowOrder:
    """Flat indices of all cells, each before the cell that it drains to."""

    headwaters: list[Array]
    """One run for each strip. No run drains into another."""
    trunks: Array

    @property
    def cells(self) -> Array:
        return np.concatenate([*self.headwaters, self.trunks])

    def upstream(self, walk: Callable[..., None], *arguments: Any) -> None:
        """Call `walk(cells, *arguments)` on each run, downstream runs first."""
        walk(self.trunks, *arguments)
        in_parallel(lambda cells: walk(cells, *arguments), self.headwaters)


def accumulate(
    directions: Array, weights: Array, entries: Array, inflows: Array
) -> tuple[Array, FlowOrder]:
    """The total that drains through each cell, its own row's weight included.

    `inflows` are added at the flat indices `entries`, which are in order.
    """
    columns = directions.shape[1]
    area = np.empty(directions.shape, np.float64)
    waiting = np.empty(directions.shape, np.uint8)
    cells = np.empty((directions.shape[0], columns + 1), np.uint32)
    flat = directions.ravel(), offsets(columns), waiting.ravel(), area.ravel()

    def within(rows: slice) -> tuple[Array, Array]:
        start, stop = rows.start * columns, rows.stop * columns
        _count_inflows(framed(directions, rows, NO_DATA), weights[rows], waiting[rows], area[rows])
        here = slice(*np.searchsorted(entries, [start, stop]))
        area.ravel()[entries[here]] += inflows[here]
        return _sum_strip(*flat, start, stop, columns, cells[rows].ravel())

    headwaters, crossings = zip(*in_parallel(within, strips(directions.shape)), strict=True)
    trunks = np.empty(directions.size - sum(map(len, headwaters)), np.uint32)
    _sum_trunks(*flat, np.concatenate(crossings), trunks)
    return area, FlowOrder(list(headwaters), trunks)


@kernel
def _count_inflows(frame: Array, weights: Array, waiting: Array, area: Array) -> None:
    for row in range(waiting.shape[0]):
        weight = weights[row]
        for column in range(waiting.shape[1]):
            count = 0
            for way in range(8):
                place = at(row + 1 + SOUTHWARD[way]), at(column + 1 + EASTWARD[way])
                count += frame[place] == OPPOSITE[way]
            waiting[row, column] = count
        for column in range(waiting.shape[1]):
            area[row, column] = (
                np.float32(np.nan) if frame[row + 1, column + 1] == NO_DATA else weight
            )


@kernel
def _sum_strip(
    directions: Array,
    moves: Array,
    waiting: Array,
    area: Array,
    start: int,
    stop: int,
    columns: int,
    queue: Array,
) -> tuple[Array, Array]:
    """Kahn's sort. Returns the cells finished, and those of them that drain to another strip."""
    crossings = np.empty(2 * columns, np.uint32)
    size = done = crossed = 0
    # Writing first and then counting or not is much faster than a branch that cannot be guessed.
    for cell in range(start, stop):
        queue[at(size)] = cell
        size += waiting[at(cell)] == 0
    while done < size:
        cell = queue[at(done)]
        done += 1
        if directions[cell] >= FLAT:
            continue
        below = cell + moves[directions[cell]]
        if not start <= below < stop:
            crossings[crossed] = cell
            crossed += 1
            continue
        area[at(below)] += area[cell]
        left = waiting[at(below)] - 1
        waiting[at(below)] = left
        queue[at(size)] = below
        size += left == 0
    return queue[:size], crossings[:crossed]


@kernel
def _sum_trunks(
    directions: Array, moves: Array, waiting: Array, area: Array, crossings: Array, trunks: Array
) -> None:
    """Follow each crossing down until it meets a cell that still waits for another inflow."""
    size = 0
    for crossing in crossings:
        cell, total = at(crossing), area[crossing]
        while directions[cell] < FLAT:
            cell = at(np.int64(cell) + moves[directions[cell]])
            total += area[cell]
            area[cell] = total
            waiting[cell] -= 1
            if waiting[cell]:
                break
            trunks[at(size)] = cell
            size += 1
