"""Making the flow follow the water that the user has mapped."""

import numpy as np

from overbank.api import Array
from overbank.api.tiles import Layer, persist
from overbank_flood.hydrology.dem import Dem
from overbank_flood.raster import by_strips, windows

# Mapped water that climbs this many metres and falls again within this width is under a bridge.
EMBANKMENT_HEIGHT, EMBANKMENT_WIDTH = 2, 300


def burned(dem: Dem, water: Layer | None, drop: float) -> Layer:
    """The heights with the water lowered by `drop`, and cut through whatever crosses it."""
    heights = dem.breached()
    if water is None or not drop:
        return heights
    down, across = windows.radius(EMBANKMENT_WIDTH, dem.grid)
    radius, beds = (max(down, 2), max(across, 2)), np.where(water, heights, np.float32(np.nan))
    lowest = np.where(water, windows.extreme(np.fmin, beds, radius), beds)

    def lower(ground: Array, opened: Array, wet: Array) -> Array:
        bed = np.where(ground - opened > EMBANKMENT_HEIGHT, opened, ground) - np.float32(drop)
        return np.where(wet, bed, ground)

    return persist(by_strips(lower, heights, windows.extreme(np.fmax, lowest, radius), water))
