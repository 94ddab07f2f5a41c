"""Making the flow follow the water that the user has mapped."""

import numpy as np

from overbank.api import Array
from overbank_flood.compute import by_strips
from overbank_flood.terrain import windows
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.dem import Dem

# Mapped water that climbs this many metres and falls again within this width is under a bridge.
EMBANKMENT_HEIGHT, EMBANKMENT_WIDTH = 2, 300
# A lake that lies this many metres below its way out may have none.
SINK_DEPTH = 10


def burned(dem: Dem, water: Array | None, drop: float) -> Array:
    """The heights with the water lowered by `drop`, and cut through whatever crosses it."""
    heights = dem.bridged()
    if water is None or not drop:
        return heights
    down, across = windows.radius(EMBANKMENT_WIDTH, dem.grid)
    radius, beds = (max(down, 2), max(across, 2)), np.where(water, heights, np.float32(np.nan))
    lowest = np.where(water, windows.extreme(np.fmin, beds, radius), beds)

    def lower(ground: Array, opened: Array, wet: Array) -> Array:
        bed = np.where(ground - opened > EMBANKMENT_HEIGHT, opened, ground) - np.float32(drop)
        return np.where(wet, bed, ground)

    return by_strips(lower, heights, windows.extreme(np.fmax, lowest, radius), water)


def drowned_waters(dem: Dem, water: Array, filled: Array) -> Array:
    """The lowest cell of each body of water that filling would drown, as a flat index."""
    rows, columns, bodies = ConnectedComponents.where(
        np.asarray, water & ~np.isnan(dem.heights)
    ).cells()
    heights, levels = dem.heights[rows, columns], filled[rows, columns]
    beds, ways_out = np.full((2, bodies.max(initial=0) + 1), np.inf, np.float32)
    np.minimum.at(beds, bodies, heights)
    np.minimum.at(ways_out, bodies, levels)
    drowned = (ways_out[bodies] - beds[bodies] > SINK_DEPTH) & (heights == beds[bodies])
    first = np.unique(bodies[drowned], return_index=True)[1]
    return np.asarray((rows * filled.shape[1] + columns)[drowned][first])
