"""Each cell's height compared with the ground in a square window around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overbank.api import Array, Site
from overbank_flood.compute import by_strips
from overbank_flood.terrain import windows
from overbank_flood.terrain.wetness import flood_index


@dataclass(frozen=True)
class Relief:
    site: Site
    side: float
    """The side of the window, in metres."""

    @property
    def radius(self) -> windows.Radius:
        return windows.radius(self.side, self.site.grid)

    @cached_property
    def _spread(self) -> tuple[Array, Array]:
        means, deviations = windows.mean_and_deviation(self.site.heights, self.radius)
        return by_strips(np.subtract, self.site.heights, means, out=means), deviations

    @property
    def relative_height(self) -> Array:
        return self._spread[0]

    @property
    def roughness(self) -> Array:
        return self._spread[1]

    @cached_property
    def above_lowest(self) -> Array:
        lowest = windows.extreme(np.fmin, self.site.heights, self.radius)
        return by_strips(np.subtract, self.site.heights, lowest, out=lowest)

    @cached_property
    def largest_river(self) -> Array:
        largest = windows.extreme(np.fmax, self.site.drainage.area, self.radius)
        return by_strips(np.log, largest, out=largest)

    @property
    def local_flood_index(self) -> Array:
        return by_strips(flood_index, self.largest_river, self.above_lowest)
