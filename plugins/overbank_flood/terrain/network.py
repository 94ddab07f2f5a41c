"""How each cell stands towards one network of streams."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overbank.api import Array
from overbank_flood.compute import by_strips
from overbank_flood.terrain.drainage import Drainage
from overbank_flood.terrain.nearest import Nearest
from overbank_flood.terrain.wetness import flood_index


@dataclass(frozen=True)
class Network:
    """Where flow leaves the data before it meets a stream, its outlet stands in for one."""

    drainage: Drainage
    streams: Array

    @cached_property
    def hand(self) -> Array:
        return self.drainage.height_above(self.streams, or_outlet=True)

    @cached_property
    def river_area(self) -> Array:
        return self.drainage.reached(self.drainage.area, self.streams, or_outlet=True)

    @property
    def flood_index(self) -> Array:
        return by_strips(
            lambda area, hand: flood_index(np.log(area), hand), self.river_area, self.hand
        )

    @property
    def flow_distance(self) -> Array:
        return self.drainage.distance_to(self.streams)

    @cached_property
    def nearest(self) -> Nearest:
        return Nearest.of(self.streams, self.drainage.dem.grid)

    @property
    def river_distance(self) -> Array:
        return self.nearest.distance

    @property
    def nearest_area(self) -> Array:
        return by_strips(self.drainage.area.take, self.nearest.cell)

    @property
    def river_height(self) -> Array:
        levels = self.drainage.filled.ravel()
        heights = self.drainage.dem.heights
        return by_strips(lambda own, cell: own - levels[cell], heights, self.nearest.cell)
