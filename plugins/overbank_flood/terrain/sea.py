"""Finding the sea in a DEM that draws it as heights."""

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood.terrain import windows
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.neighbours import EASTWARD, SOUTHWARD

SMALLEST_SEA_KM2 = 1.0
LOWEST_TIDE = -7.0
# Heights that are rounded more coarsely than this make flat land look as level as water.
COARSEST_STEP = 0.15
# A level field in a fen has others at nearly its own height all round. The sea has a shore.
LEAST_SHORE = 0.2


def find_sea(heights: Array, grid: Grid) -> ConnectedComponents | None:
    """Level expanses that reach the edge of the data.

    Global DEMs draw the sea at exactly 0 m. National ones may draw it at low water, in level
    patches that step from tile to tile. Polders and fens lie as low, but are not level.
    """
    sea = _offshore(ConnectedComponents.where(lambda rows: rows == 0, heights), heights)
    sea = sea.only(sea.areas(grid) >= SMALLEST_SEA_KM2)
    if np.fmin.reduce(heights, axis=None) < 0 and is_finely_stepped(heights):
        sea = _at_low_water(heights, grid, sea)
    return None if sea.lengths.sum() in (0, heights.size) else sea


def is_finely_stepped(heights: Array) -> bool:
    step = int(np.sqrt(heights.size / 40_000)) + 1
    steps = np.diff(np.unique(heights[::step, ::step]))
    return bool(np.count_nonzero(steps < COARSEST_STEP) > len(steps) / 10)


def level_cells(heights: Array) -> Array:
    """The cells that have no neighbour of another height."""
    lowest, highest = (windows.extreme(pick, heights, (1, 1)) for pick in (np.fmin, np.fmax))
    return np.asarray((lowest == heights) & (highest == heights))


def _at_low_water(heights: Array, grid: Grid, at_zero: ConnectedComponents) -> ConnectedComponents:
    level = level_cells(heights) & (heights >= LOWEST_TIDE) & (heights <= 0)
    cores = ConnectedComponents.where(np.asarray, level)
    cores = cores.only(cores.areas(grid) >= SMALLEST_SEA_KM2)
    if not len(cores.rows):
        return cores
    # Grown by one cell, the patches of neighbouring tiles touch.
    level = (windows.extreme(np.fmax, level.astype(np.float32), (1, 1)) > 0) & ~np.isnan(heights)
    at_zero.holding(cores).paint(level, True)
    sea = _offshore(ConnectedComponents.where(np.asarray, level), heights).holding(cores)
    return sea.only(~(_rise_of_shore(sea, heights) < LEAST_SHORE))


def _rise_of_shore(runs: ConnectedComponents, heights: Array) -> Array:
    """For each run, the mean step up from its patch to the land east and west; NaN if none."""
    ends = np.array([runs.starts, runs.stops - 1])
    beyond = np.clip(ends + np.array([[-1], [1]]), 0, heights.shape[1] - 1)
    steps = np.where(beyond == ends, np.nan, heights[runs.rows, beyond] - heights[runs.rows, ends])
    counts = runs.total(np.isfinite(steps).sum(axis=0))
    return np.asarray(runs.total(np.nansum(steps, axis=0)) / np.where(counts, counts, np.nan))


def _offshore(runs: ConnectedComponents, heights: Array) -> ConnectedComponents:
    """The patches with a run that is on the grid's edge, or has no data beside either end."""
    found = runs.on_edge
    inner = ~found
    rows = runs.rows[inner]
    for columns in (runs.starts[inner], runs.stops[inner] - 1):
        for south, east in zip(SOUTHWARD[:4], EASTWARD[:4], strict=True):
            found[inner] |= np.isnan(heights[rows + south, columns + east])
    return runs.only(runs.total(found) > 0)
