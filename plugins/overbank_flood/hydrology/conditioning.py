"""From a DEM to a surface on which every cell drains, and the directions down it."""

from typing import NamedTuple

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.tiles import Layer, full_like, updated
from overbank_flood.hydrology.burning import burned
from overbank_flood.hydrology.dem import Dem
from overbank_flood.hydrology.directions import steepest_descent
from overbank_flood.hydrology.fill import fill
from overbank_flood.hydrology.flats import drain_flats
from overbank_flood.hydrology.flow_network import FlowNetwork
from overbank_flood.raster import ConnectedComponents, by_strips
from overbank_flood.raster.neighbours import FLAT, OUTLET, offsets, step_lengths
from overbank_flood.wording import counted

NO_SINKS = np.empty(0, np.int64)
# A closed basin's hollow covers at least this share of its catchment.
CLOSED_SHARE = 0.05
SMALLEST_BASIN_KM2 = 1.0
# The least and the most that `_hidden_depth` can be, in metres.
HIDDEN_DEPTHS = 10, 100


class Rim(NamedTuple):
    """Cells on the DEM's edge that water can leave by only above some level."""

    cells: Array = NO_SINKS
    levels: Array = np.empty(0, np.float32)


NO_RIM = Rim()


def fill_towards(heights: Layer, sinks: Array) -> Layer:
    """The heights with their depressions filled, where each sink is an outlet too."""
    return updated(fill(updated(heights, sinks, np.nan)), sinks, heights.take(sinks))


def route(
    dem: Dem, water: Layer | None, drop: float, sinks: Array = NO_SINKS, rim: Rim = NO_RIM
) -> tuple[Layer, Layer]:
    """The routing surface and its directions."""
    surface = fill_towards(updated(burned(dem, water, drop), *rim), sinks)
    directions = steepest_descent(surface, step_lengths(*dem.grid.cell_size))
    # The fill leaves a sink's neighbours as they are, and some may lie lower than it.
    around = sinks[:, np.newaxis] + offsets(surface.shape[1])[:8]
    lower = surface.take(around) < surface.take(sinks)[:, np.newaxis]
    pits = around[lower & (directions.take(around) == FLAT)]
    directions = updated(directions, np.append(sinks, pits), OUTLET)
    if dem.sea:
        directions = dem.sea.paint(directions, OUTLET)
    return surface, drain_flats(surface, directions)


def closed_lakes(dem: Dem, water: Layer, filled: Layer) -> Array:
    """The lakes that have no way out, as a flat index for each.

    A gorge that a coarse DEM blocks looks the same, but its hollow is tiny beside its catchment.
    """
    if not len(lakes := _drowned_waters(dem, water, filled)):
        return lakes
    _, area = FlowNetwork.accumulated(route(dem, None, 0)[1], dem.grid)
    hollows = _shut_hollows(lakes, dem, water, filled)
    closed = hollows.areas(dem.grid) > CLOSED_SHARE * hollows.extreme(np.fmax, area)
    if len(lakes := lakes[hollows.only(closed).runs_at(lakes) >= 0]):
        dem.note(f"water: the flow ends in {counted(len(lakes), 'lake')}, far below any way out.")
    return lakes


def closed_basins(dem: Dem, water: Layer | None, filled: Layer, area: Layer) -> Array:
    """The floors of the basins that no flood could fill, as a flat index for each.

    Their deep part alone would hold at least half a metre of runoff from their whole catchment.
    """
    grid, heights, depth = dem.grid, dem.heights, _hidden_depth(dem.grid)
    drowned = by_strips(lambda top, own: top - own > depth, filled, heights, dtype=bool)
    deeps = ConnectedComponents.where(
        np.asarray, drowned, lambda patches: patches.areas(grid) >= SMALLEST_BASIN_KM2
    )
    if dem.sea:
        deeps = deeps.only(deeps.total(dem.sea.runs_at(deeps.firsts) >= 0) == 0)
    # Behind a rim, a basin's lowest cell may be on the edge, and its floor is then out of sight.
    floors = deeps.lowest_cells(heights)
    if not len(floors := floors[~np.isin(floors, dem.edge)]):
        return floors
    hollows = _shut_hollows(floors, dem, water, filled)
    floors = floors[hollows.runs_at(floors) >= 0]
    catchments = hollows.extreme(np.fmax, area)[hollows.runs_at(floors)]
    return np.asarray(floors[deeps.areas(grid)[deeps.runs_at(floors)] > CLOSED_SHARE * catchments])


def _hidden_depth(grid: Grid) -> float:
    """How deep a way out this grid could hide. Only a hollow that is deeper may have none.

    A gorge with sides at 45° can pass between two cells, as far below them as they are wide.
    """
    return float(np.clip(grid.spacing.max(), *HIDDEN_DEPTHS))


def _drowned_waters(dem: Dem, water: Layer, filled: Layer) -> Array:
    """The lowest cell of each body of water that filling would drown, as a flat index."""
    bodies = ConnectedComponents.where(np.asarray, water & ~np.isnan(dem.heights))
    depths = bodies.extreme(np.fmin, filled) - bodies.extreme(np.fmin, dem.heights)
    return bodies.only(depths > _hidden_depth(dem.grid)).lowest_cells(dem.heights)


def _shut_hollows(
    cells: Array, dem: Dem, water: Layer | None, filled: Layer
) -> ConnectedComponents:
    """The hollows that hold these cells, but for any that mapped water leaves for lower ground."""
    hollows = ConnectedComponents.where(
        np.asarray, filled > dem.heights, lambda patches: patches.holds(cells)
    )
    if water is None:
        return hollows
    bodies = ConnectedComponents.where(np.asarray, water)
    mouths = bodies.paint(full_like(filled, np.nan), bodies.extreme(np.fmin, filled))
    return hollows.only(~(hollows.extreme(np.fmin, mouths) < hollows.extreme(np.fmin, filled)))
