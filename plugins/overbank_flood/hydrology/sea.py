"""Finding the sea in a DEM, whether it is drawn as a level, as a bed or as no data."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.tiles import Layer, full_like, persist
from overbank_flood.hydrology.ocean import Ocean
from overbank_flood.raster import ConnectedComponents, by_neighbours, by_strips, kernel, windows
from overbank_flood.raster.neighbours import among_nine, in_frame, offsets

type Drawing = Literal["level", "bed", "no data", "assumed"]
type Parts = dict[Drawing, ConnectedComponents]

SMALLEST_SEA_KM2 = 1.0
# The rest are in metres. No tide falls lower than this, and no polder lies lower.
LOWEST_TIDE = -7.0
# A shore is within this height of 0.
TIDAL_RANGE = 3
# How far the mask of the ocean may misplace a coast, and the widest inlet that it may miss.
COAST, INLET = 1500, 2000
# Heights that are rounded more coarsely than this make flat land look as level as water.
COARSEST_STEP = 0.15
# A level field in a fen has others at nearly its own height all round. The sea has a shore.
LEAST_SHORE = 0.2


def find_sea(
    heights: Layer, grid: Grid, missing: ConnectedComponents, ocean: Callable[[], Ocean | None]
) -> Parts:
    """The parts of the sea, by how each is drawn. `missing` is the no data that may be sea.

    The `ocean` is asked for only if it is needed.
    """
    lowest = np.fmin.reduce(heights, axis=None)
    shores = missing.extreme(np.fmax, heights, reach=1)
    parts = _found("level", _as_level(heights, grid, lowest))
    parts |= _as_no_data(missing.only(shores > 0), heights, grid, ocean)
    if lowest < (LOWEST_TIDE if parts else 0):
        parts |= _found("bed", _as_bed(heights, grid, ocean(), shallow=not parts))
    # No data with no dry shore is a tile missing out at sea, or else the sea beyond a foreshore.
    return parts or _as_no_data(missing.only(shores <= 0), heights, grid, ocean)


def _found(drawing: Drawing, part: ConnectedComponents | None) -> Parts:
    return {drawing: part} if part and len(part.rows) else {}


def _as_no_data(
    blank: ConnectedComponents, heights: Layer, grid: Grid, ocean: Callable[[], Ocean | None]
) -> Parts:
    if not len(blank.rows):
        return {}
    if not (known := ocean()) or not known.is_in_reach:
        return _found("assumed", _beyond_low_shores(blank, heights, grid))
    if known.blocks.min() > COAST:
        return {}
    return _found("no data", _joining(blank.mask(), grid, known.distance(heights)))


def _as_level(heights: Layer, grid: Grid, lowest: float) -> ConnectedComponents:
    """Level expanses that reach the edge of the data.

    Global DEMs draw the sea at exactly 0 m. National ones may draw it at low water, in level
    patches that step from tile to tile. Polders and fens lie as low, but are not level.
    """
    zeros = ConnectedComponents.where(lambda rows: rows == 0, heights, partial(_is_large, grid))
    sea = _offshore(zeros, heights)
    if lowest < 0 and is_finely_stepped(heights):
        sea = _at_low_water(heights, grid, sea)
    return sea.only(np.full(len(sea.rows), sea.lengths.sum() < heights.size))


def _as_bed(
    heights: Layer, grid: Grid, ocean: Ocean | None, *, shallow: bool
) -> ConnectedComponents | None:
    """Ground below 0 m that joins the ocean, if some is lower than any polder or well offshore."""
    if ocean and ocean.blocks.min() > COAST:
        return None
    inland = ocean.distance(heights) if ocean else full_like(heights, 0)
    beds = _offshore(_joining(heights < 0, grid, inland), heights)
    deepest = beds.extreme(np.fmin, heights)
    is_bed = (deepest < LOWEST_TIDE) | shallow & (beds.extreme(np.fmin, inland) < -COAST)
    if not is_bed.any() or beds.lengths.sum() == heights.size:
        return None
    # An estuary that the DEM parts from the sea is shallower. Unlike a polder, it is all coast.
    low = ConnectedComponents.where(lambda part: part < 0, heights).holding(beds)
    share = beds.total(beds.lengths) / low.total(low.lengths)[low.runs_at(beds.firsts)]
    return beds.only(is_bed | (deepest < -TIDAL_RANGE) & (share > 0.9))


def _joining(wet: Layer, grid: Grid, inland: Layer) -> ConnectedComponents:
    """The wet cells at the coast, with the inlets that lead from them. A wide plain is no inlet."""
    radius = windows.radius(INLET, grid)
    wide = windows.extreme(np.fmax, persist(windows.extreme(np.fmin, wet, radius)), radius)
    joins = by_strips(
        lambda wet, wide, inland: wet & ((wide == 0) | (inland < COAST)),
        wet,
        wide,
        inland,
        dtype=bool,
    )
    patches = ConnectedComponents.where(np.asarray, joins)
    return patches.only(patches.extreme(np.fmin, inland) <= 0)


def _beyond_low_shores(
    missing: ConnectedComponents, heights: Layer, grid: Grid
) -> ConnectedComponents:
    """Where the ocean is far or unknown, no data may yet be a sea if the land meets it at 0 m."""
    outside = missing.only((missing.total(missing.on_edge) > 0) & _is_large(grid, missing))
    return outside.only(outside.extreme(np.fmin, np.abs(heights), reach=1) <= TIDAL_RANGE)


def is_finely_stepped(heights: Layer) -> bool:
    """Whether heights are stored finely enough for a level patch to mean water."""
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
    grown = by_neighbours(partial(among_nine, np.logical_or), level, outside=False)
    level = by_strips(lambda near, own: near & ~np.isnan(own), grown, heights, out=grown)
    level = at_zero.holding(cores).paint(level, True)
    sea = _offshore(ConnectedComponents.where(np.asarray, level, is_large).holding(cores), heights)
    return sea.only(~(_rise_of_shore(sea, heights) < LEAST_SHORE) | sea.holds(at_zero.firsts))


def _is_large(grid: Grid, patches: ConnectedComponents) -> Array:
    return patches.areas(grid) >= SMALLEST_SEA_KM2


def _is_level_at_low_water(frame: Array) -> Array:
    heights = frame[1:-1, 1:-1]
    low: Array = heights <= 0
    return low & (heights >= LOWEST_TIDE) & _is_level(frame) if low.any() else low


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
                height = frame[in_frame(row, column, way)]
                differs |= (height < centre) | (height > centre)
            found[row, column] = not differs
    return found
