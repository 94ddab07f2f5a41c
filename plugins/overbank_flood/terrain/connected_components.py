"""Connected patches of a mask, held as runs along its rows.

Seas and voids have few runs however large they are, so this is far quicker than labelling cells.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood.compute import at, in_parallel, kernel, strips

BLOCK = 256


@dataclass(frozen=True)
class ConnectedComponents:
    """A run covers `starts` up to `stops` in one of `rows`, and belongs to patch `labels`."""

    shape: tuple[int, ...]
    rows: Array
    starts: Array
    stops: Array
    labels: Array

    @classmethod
    def where(cls, test: Callable[[Array], Array], values: Array) -> "ConnectedComponents":
        """The patches of `test(values)`. Cells that touch at a corner are connected."""
        pitch = values.shape[1] + 2

        def changes(rows: slice) -> Array:
            return _changes(test(values[rows]), rows.start)

        starts, stops = np.concatenate(in_parallel(changes, strips(values.shape))).reshape(-1, 2).T
        first = np.searchsorted(stops, starts + pitch)
        after = np.searchsorted(starts, stops + pitch, side="right")
        upper, lower = _expand(first, after)
        links = coo_array((np.ones(len(upper), bool), (upper, lower)), shape=(len(starts),) * 2)
        labels = connected_components(links, directed=False)[1]
        rows = starts // pitch
        return cls(values.shape, rows, starts - rows * pitch, stops - rows * pitch, labels)

    @property
    def lengths(self) -> Array:
        return np.asarray(self.stops - self.starts)

    @property
    def on_edge(self) -> Array:
        """Whether each run lies on the grid's edge."""
        rows, columns = self.shape
        ends = (self.starts == 0) | (self.stops == columns)
        return np.asarray(ends | (self.rows == 0) | (self.rows == rows - 1))

    def total(self, values: Array) -> Array:
        """For each run, the sum of a value over all the runs of its patch."""
        return np.asarray(np.bincount(self.labels, values)[self.labels])

    def areas(self, grid: Grid) -> Array:
        """For each run, the km² of its patch."""
        return self.total(self.lengths * grid.cell_area[self.rows])

    def holding(self, parts: "ConnectedComponents") -> "ConnectedComponents":
        """The patches in which `parts` lie."""
        if not len(self.rows):
            return self
        starts, inner = (each.rows * self.shape[1] + each.starts for each in (self, parts))
        holders = np.searchsorted(starts, inner, side="right") - 1
        holders = holders[(holders >= 0) & (inner < (starts + self.lengths)[holders])]
        return self.only(np.isin(self.labels, self.labels[holders]))

    def mask(self) -> Array:
        cells = np.zeros(self.shape, bool)
        self.paint(cells, True)
        return cells

    def only(self, runs: Array) -> "ConnectedComponents":
        parts = (part[runs] for part in (self.rows, self.starts, self.stops, self.labels))
        return ConnectedComponents(self.shape, *parts)

    def cells(self) -> tuple[Array, Array, Array]:
        """The row, column and patch of every cell."""
        runs, columns = _expand(self.starts, self.stops)
        return self.rows[runs], columns, self.labels[runs]

    def paint(self, grid: Array, value: float) -> None:
        _paint(grid, self.rows, self.starts, self.stops, grid.dtype.type(value))


def _expand(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every whole number in some ranges, with the index of its range."""
    lengths = stops - starts
    ranges = np.repeat(np.arange(len(starts)), lengths)
    return ranges, np.arange(len(ranges)) + (stops - np.cumsum(lengths))[ranges]


@kernel
def _changes(mask: Array, top: int) -> Array:
    """Where runs start and stop, as flat indices into rows with two cells to spare."""
    rows, columns = mask.shape
    found, count = np.empty(rows * (columns + 1) + 1, np.int64), 0
    for row in range(rows):
        first, inside = (top + row) * (columns + 2), False
        for start in range(0, columns, BLOCK):
            block, differs = mask[row, start : start + BLOCK], False
            for column in range(len(block)):
                differs |= block[column] != inside
            for column in range(len(block) if differs else 0):
                found[at(count)] = first + start + column
                count += block[column] != inside
                inside = block[column]
        found[at(count)] = first + columns
        count += inside
    return found[:count].copy()


@kernel
def _paint(grid: Array, rows: Array, starts: Array, stops: Array, value: float) -> None:
    for run in range(len(rows)):
        grid[rows[run], starts[run] : stops[run]] = value
