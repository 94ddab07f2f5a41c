"""How each cell stands among the ground around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overbank.api import Array
from overbank_flood.compute import by_strips
from overbank_flood.terrain import windows


@dataclass(frozen=True)
class Relief:
    heights: Array
    reach: windows.Reach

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

    @property
    def above_lowest(self) -> Array:
        lowest = windows.minimum(self.heights, self.reach)
        return by_strips(np.subtract, self.heights, lowest, out=lowest)
