"""How each cell stands among the ground around it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overbank.api import Array
from overbank_flood.compute import by_strips
from overbank_flood.terrain import windows
from overbank_flood.terrain.wetness import flood_index


@dataclass(frozen=True)
class Relief:
    heights: Array
    reach: windows.Reach
    area: Callable[[], Array]
    """Upstream areas, which need routing and so are asked for only if wanted."""

    @cached_property
    def _spread(self) -> tuple[Array, Array]:
        means, deviations = windows.mean_and_deviation(self.heights, self.reach)
        return by_strips(np.subtract, self.heights, means, out=means), deviations

    @property
    def relative_height(self) -> Array:
        return self._spread[0]

    @property
    def roughness(self) -> Array:
        return self._spread[1]

    @cached_property
    def above_lowest(self) -> Array:
        lowest = windows.extreme(np.fmin, self.heights, self.reach)
        return by_strips(np.subtract, self.heights, lowest, out=lowest)

    @cached_property
    def largest_river(self) -> Array:
        largest = windows.extreme(np.fmax, self.area(), self.reach)
        return by_strips(np.log, largest, out=largest)

    @property
    def local_flood_index(self) -> Array:
        return by_strips(flood_index, self.largest_river, self.above_lowest)
