"""Connected patches of a mask, held as runs along its rows.

Seas and voids have few runs however large they are. So this is far quicker than labelling cells,
and fits in memory when the grid does not.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.parallel import parallel_map
from overbank.api.tiles import (
    Layer,
    Window,
    from_windows,
    grown,
    is_tiled,
    map_tiles,
    shape_of,
    whole,
    windowed,
)
from overbank_flood.raster.kernels import kernel, strips, unsigned_index
from overbank_flood.raster.seams import writable

BLOCK = 256


@dataclass(frozen=True)
class ConnectedComponents:
    """A run covers `starts` up to `stops` in one of `rows`, and belongs to patch `labels`."""

    shape: tuple[int, ...]
    tiled: bool
    rows: Array
    starts: Array
    stops: Array
    labels: Array

    @classmethod
    def where(
        cls,
        test: Callable[[Array], Array],
        values: Layer,
        keep: Callable[[Self], Array] | None = None,
    ) -> Self:
        """The patches of `test(values)`. Cells that touch at a corner are connected.

        `keep` says which runs belong to a patch that is wanted. It is asked in each tile too, so
        that a multitude of specks is never gathered.
        """
        pitch = values.shape[1] + 2

        def ends_in(tile: Window) -> Array:
            part, first = values[tile], tile[0].start * pitch + tile[1].start
            ends = parallel_map(
                lambda rows: _changes(test(part[rows]), first + rows.start * pitch, pitch),
                strips(part.shape),
                local=True,
            )
            if keep is None:
                return np.concatenate(ends)
            found = cls._between(np.concatenate(ends), values)
            wanted = keep(found) | (found.total(found.on_border(tile)) > 0)
            return np.concatenate(ends)[wanted.repeat(2)]

        ends = np.sort(np.concatenate(map_tiles(ends_in, values)), kind="stable")
        # A run that a tile's side has cut stops just where its other part starts.
        cuts = np.flatnonzero(ends[1:] == ends[:-1])
        found = cls._between(np.delete(ends, np.append(cuts, cuts + 1)), values)
        return found.only(keep(found)) if keep else found

    @classmethod
    def _between(cls, ends: Array, values: Layer) -> Self:
        pitch, (starts, stops) = values.shape[1] + 2, ends.reshape(-1, 2).T
        first = np.searchsorted(stops, starts + pitch)
        after = np.searchsorted(starts, stops + pitch, side="right")
        labels = linked_groups(len(starts), *expand_ranges(first, after))
        rows = starts // pitch
        starts, stops = starts - rows * pitch, stops - rows * pitch
        return cls(values.shape, is_tiled(values), rows, starts, stops, labels)

    @property
    def lengths(self) -> Array:
        return np.asarray(self.stops - self.starts)

    @property
    def firsts(self) -> Array:
        """The flat index of each run's first cell."""
        return np.asarray(self.rows * self.shape[1] + self.starts)

    @property
    def on_edge(self) -> Array:
        """Whether each run lies on the grid's edge."""
        return self.on_border(whole(self.shape))

    def on_border(self, window: Window) -> Array:
        rows, columns = window
        ends = (self.starts == columns.start) | (self.stops == columns.stop)
        return np.asarray(ends | (self.rows == rows.start) | (self.rows == rows.stop - 1))

    def total(self, values: Array) -> Array:
        """For each run, the sum of a value over all the runs of its patch."""
        return np.asarray(np.bincount(self.labels, values)[self.labels])

    def areas(self, grid: Grid) -> Array:
        """For each run, the km² of its patch."""
        return self.total(self.lengths * grid.cell_area[self.rows])

    def extreme(self, pick: np.ufunc, layer: Layer, reach: int = 0) -> Array:
        """For each run, a layer's lowest value within `reach` cells of its patch, with `np.fmin`.

        With `np.fmax` it is the highest.
        """
        sign = np.float32(1 if pick is np.fmin else -1)

        def in_tile(tile: Window) -> tuple[Array, Array]:
            window = grown(tile, reach, self.shape)
            runs, rows, starts, stops = self._within(tile, window)
            if not len(runs):
                return runs, np.empty(0)
            return runs, sign * _lowest(layer[window], rows, starts, stops, reach, sign)

        found = np.full(self.labels.max(initial=0) + 1, np.nan, np.float32)
        for runs, values in map_tiles(in_tile, layer) if len(self.rows) else ():
            pick.at(found, self.labels[runs], values)
        return np.asarray(found[self.labels])

    def lowest_cells(self, layer: Layer) -> Array:
        """The flat index of the first of each patch's lowest cells."""
        if not len(self.rows):
            return np.empty(0, np.int64)
        levels = replace(self, labels=np.arange(len(self.rows))).extreme(np.fmin, layer)
        runs = self.only(_first_lowest(self.labels, levels))
        places, cells = expand_ranges(runs.firsts, runs.firsts + runs.lengths)
        return np.asarray(cells[_first_lowest(places, layer.take(cells))])

    def runs_at(self, cells: Array) -> Array:
        """The run that holds each of these flat indices, or -1 if none does."""
        starts = self.firsts
        runs = np.searchsorted(starts, cells, side="right") - 1
        return np.where(cells < np.append(starts + self.lengths, 0)[runs], runs, -1)

    def holds(self, cells: Array) -> Array:
        """For each run, whether its patch has any of these flat indices."""
        runs = self.runs_at(cells)
        return np.isin(self.labels, self.labels[runs[runs >= 0]])

    def holding(self, parts: "ConnectedComponents") -> Self:
        """The patches in which `parts` lie."""
        return self.only(self.holds(parts.firsts))

    def changes_southward(self) -> Array:
        """The flat index of each cell where either it or the next to the south is in a patch."""
        pitch, (rows, columns) = self.shape[1] + 2, self.shape
        ends = (self.rows * pitch + np.array([self.starts, self.stops])).ravel()
        # Merged with those of the next row, the ends pair off round what only one of the two has.
        starts, stops = np.sort(np.append(ends, ends - pitch)).reshape(-1, 2).T
        row, column = np.divmod(expand_ranges(starts, stops)[1], pitch)
        return np.asarray((row * columns + column)[(row >= 0) & (row < rows - 1)])

    def joined(self, other: Self) -> Self:
        """The patches of the cells that are in either."""
        return self.where(np.asarray, other.paint(self.mask(), True))

    def only(self, runs: Array) -> Self:
        parts = {name: getattr(self, name)[runs] for name in ("rows", "starts", "stops", "labels")}
        return replace(self, **parts)

    def mask(self) -> Layer:
        def blank(window: Window) -> Array:
            return np.zeros(shape_of(window), bool)

        cells = from_windows(blank, self.shape, bool) if self.tiled else blank(whole(self.shape))
        return self.paint(cells, True)

    def paint(self, layer: Layer, value: Any) -> Layer:
        """The layer with one value on all the runs, or with one for each. An array is changed."""
        values = np.full(len(self.rows), value, layer.dtype)

        def painted(window: Window) -> Array:
            part = writable(layer, window)
            runs, rows, starts, stops = self._within(window, window)
            _paint(part, rows, starts, stops, values[runs])
            return part

        return windowed(painted, layer, dtype=layer.dtype) if len(values) else layer

    def _within(self, window: Window, outer: Window) -> tuple[Array, Array, Array, Array]:
        """The runs that cross a window, and the rows, starts and stops of that in `outer`."""
        (rows, columns), (top, left) = window, (side.start for side in outer)
        runs = np.arange(*np.searchsorted(self.rows, [rows.start, rows.stop]))
        runs = runs[(self.starts[runs] < columns.stop) & (self.stops[runs] > columns.start)]
        starts, stops = (
            ends[runs].clip(columns.start, columns.stop) - left
            for ends in (self.starts, self.stops)
        )
        return runs, self.rows[runs] - top, starts, stops


def linked_groups(count: int, one: Array, other: Array) -> Array:
    """For each of so many things, the number of its group, given the pairs that are linked."""
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every whole number in some ranges, with the index of its range."""
    lengths = stops - starts
    ranges = np.repeat(np.arange(len(starts)), lengths)
    return ranges, np.arange(len(ranges)) + (stops - np.cumsum(lengths))[ranges]


def _first_lowest(groups: Array, values: Array) -> Array:
    """For each group in turn that has any value, the index of the first of its lowest."""
    upward = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    return upward[np.unique(groups[upward], return_index=True)[1]]


@kernel
def _changes(mask: Array, corner: int, pitch: int) -> Array:
    """Where runs start and stop, as flat indices into rows with two cells to spare."""
    rows, columns = mask.shape
    found, count = np.empty(rows * (columns + 1) + 1, np.int64), 0
    for row in range(rows):
        first, inside = corner + row * pitch, False
        for start in range(0, columns, BLOCK):
            block, differs = mask[row, start : start + BLOCK], False
            for column in range(len(block)):
                differs |= block[column] != inside
            for column in range(len(block) if differs else 0):
                found[unsigned_index(count)] = first + start + column
                count += block[column] != inside
                inside = block[column]
        found[unsigned_index(count)] = first + columns
        count += inside
    return found[:count].copy()


@kernel
def _paint(grid: Array, rows: Array, starts: Array, stops: Array, values: Array) -> None:
    for run in range(len(rows)):
        grid[rows[run], starts[run] : stops[run]] = values[run]


@kernel
def _lowest(
    values: Array, rows: Array, starts: Array, stops: Array, reach: int, sign: np.float32
) -> Array:
    found = np.full(len(rows), np.nan, np.float32)
    for run in range(len(rows)):
        for row in range(max(rows[run] - reach, 0), min(rows[run] + reach + 1, len(values))):
            for value in values[row, max(starts[run] - reach, 0) : stops[run] + reach]:
                found[run] = np.fmin(found[run], sign * value)
    return found
