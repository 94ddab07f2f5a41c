"""Finding the sea in a DEM that draws it as heights."""

from functools import partial

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.tiles import Layer
from overbank_flood.compute import at, by_neighbours, by_strips, kernel
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.neighbours import EASTWARD, SOUTHWARD, offsets

SMALLEST_SEA_KM2 = 1.0
LOWEST_TIDE = -7.0
# Heights that are rounded more coarsely than this make flat land look as level as water.
COARSEST_STEP = 0.15
# A level field in a fen has others at nearly its own height all round. The sea has a shore.
LEAST_SHORE = 0.2


def find_sea(heights: Layer, grid: Grid) -> ConnectedComponents | None:
    """Level expanses that reach the edge of the data.

    Global DEMs draw the sea at exactly 0 m. National ones may draw it at low water, in level
    patches that step from tile to tile. Polders and fens lie as low, but are not level.
    """
    zeros = ConnectedComponents.where(lambda rows: rows == 0, heights, partial(_is_large, grid))
    sea = _offshore(zeros, heights)
    if np.fmin.reduce(heights, axis=None) < 0 and is_finely_stepped(heights):
        sea = _at_low_water(heights, grid, sea)
    return None if sea.lengths.sum() in (0, heights.size) else sea


def is_finely_stepped(heights: Layer) -> bool:
    step = int(np.sqrt(heights.size / 40_000)) + 1
    steps = np.diff(np.unique(heights[::step, ::step]))
    return bool(np.count_nonzero(steps < COARSEST_STEP) > len(steps) / 10)


def level_cells(heights: Layer) -> Layer:
    """The cells that have no neighbour of another height."""
    return by_neighbours(_is_level, heights)


def _at_low_water(heights: Layer, grid: Grid, at_zero: ConnectedComponents) -> ConnectedComponents:
    is_large = partial(_is_large, grid)
    level = by_neighbours(_is_level_at_low_water, heights)
    cores = ConnectedComponents.where(np.asarray, level, is_large)
    if not len(cores.rows):
        return cores
    # Grown by one cell, the patches of neighbouring tiles touch.
    grown = by_neighbours(_grown, level, outside=False)
    level = by_strips(lambda near, own: near & ~np.isnan(own), grown, heights, out=grown)
    level = at_zero.holding(cores).paint(level, True)
    sea = _offshore(ConnectedComponents.where(np.asarray, level, is_large).holding(cores), heights)
    return sea.only(~(_rise_of_shore(sea, heights) < LEAST_SHORE))


def _is_large(grid: Grid, patches: ConnectedComponents) -> Array:
    return patches.areas(grid) >= SMALLEST_SEA_KM2


def _is_level_at_low_water(frame: Array) -> Array:
    heights = frame[1:-1, 1:-1]
    low: Array = heights <= 0
    return low & (heights >= LOWEST_TIDE) & _is_level(frame) if low.any() else low


def _grown(frame: Array) -> Array:
    cells = frame[:-2] | frame[1:-1] | frame[2:]
    return np.asarray(cells[:, :-2] | cells[:, 1:-1] | cells[:, 2:])


def _rise_of_shore(runs: ConnectedComponents, heights: Layer) -> Array:
    """For each run, the mean step up from its patch to the land east and west; NaN if none."""
    ends = np.array([runs.starts, runs.stops - 1])
    beyond = np.clip(ends + np.array([[-1], [1]]), 0, heights.shape[1] - 1)
    land, water = heights[runs.rows, np.array([beyond, ends])]
    steps = np.where(beyond == ends, np.nan, land - water)
    counts = runs.total(np.isfinite(steps).sum(axis=0))
    return np.asarray(runs.total(np.nansum(steps, axis=0)) / np.where(counts, counts, np.nan))


def _offshore(runs: ConnectedComponents, heights: Layer) -> ConnectedComponents:
    """The patches with a run that is on the grid's edge, or has no data beside either end."""
    found = runs.on_edge
    inner, width = runs.only(runs.total(found) == 0), heights.shape[1]
    ends = inner.rows * width + np.array([inner.starts, inner.stops - 1])
    beside = heights.take(np.add.outer(offsets(width)[:4], ends))
    found[runs.total(found) == 0] = np.isnan(beside).any(axis=(0, 1))
    return runs.only(runs.total(found) > 0)


@kernel
def _is_level(frame: Array) -> Array:
    found = np.empty((frame.shape[0] - 2, frame.shape[1] - 2), np.bool_)
    for row in range(found.shape[0]):
        for column in range(found.shape[1]):
            centre = frame[row + 1, column + 1]
            differs = np.isnan(centre)
            for way in range(8):
                height = frame[at(row + 1 + SOUTHWARD[way]), at(column + 1 + EASTWARD[way])]
                differs |= (height < centre) | (height > centre)
            found[row, column] = not differs
    return found
