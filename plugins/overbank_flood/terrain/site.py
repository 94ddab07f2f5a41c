"""The `Site` that factors are computed on, and the intermediates that the built-in ones share."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from overbank.api import Array, Factor, PluginError
from overbank.api.grid import Grid
from overbank_flood.compute import by_strips
from overbank_flood.terrain import surface, wetness, windows
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.drainage import Drainage, routing_surface
from overbank_flood.terrain.nearest import Nearest
from overbank_flood.terrain.neighbours import ESRI_CODES, step_lengths
from overbank_flood.terrain.network import Network
from overbank_flood.terrain.relief import Relief

DENSITY_WINDOW = 2000


@dataclass(eq=False)
class Terrain:
    """Nothing is computed until a factor needs it, and nothing twice."""

    dem: Dem
    water: Array | None
    drop: float
    stream_area: float
    layers: Mapping[str, Array]
    registered: Mapping[str, Factor]
    wanted: Sequence[str]
    _known: dict[tuple[Hashable, ...], Any] = field(default_factory=dict)

    @property
    def grid(self) -> Grid:
        return self.dem.grid

    def note(self, message: str) -> None:
        self.dem.note(message)

    def once[Value](self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        key = (function, *arguments)
        if key not in self._known:
            self._known[key] = function(self, *arguments)
        value: Value = self._known[key]
        return value

    def factor(self, name: str) -> Array:
        return self.once(_compute, name)

    @cached_property
    def drainage(self) -> Drainage:
        return Drainage.of(self.dem, self.water, self.drop)

    @cached_property
    def rivers(self) -> Network:
        """The user's water if there is any, and else the streams of `stream_area`."""
        if self.water is None:
            return self.network(self.stream_area)
        return Network(self.drainage, self.water)

    @cached_property
    def nearest_river(self) -> Nearest:
        # Straight lines to the user's water need no routing, so do not go by way of `rivers`.
        return self.rivers.nearest if self.water is None else Nearest.of(self.water, self.grid)

    def routing_surface(self) -> Array:
        if self.water is None:
            return self.drainage.filled
        return routing_surface(self.dem, self.water, self.drop)

    def flow_direction(self) -> Array:
        return by_strips(ESRI_CODES.take, self.drainage.directions)

    def outlet_distance(self) -> Array:
        return self.drainage.distance_to(np.zeros(self.grid.shape, bool))

    def network(self, least_area: float) -> Network:
        return self._latest(_network, least_area)

    def relief(self, side: float) -> Relief:
        return self._latest(_relief, side)

    def _latest[Value](self, function: Callable[..., Value], scale: float) -> Value:
        """As `once`, but other scales are forgotten: each holds several grids of its own."""
        if (function, scale) not in self._known:
            scaled = [key for key in self._known if key[0] in (_network, _relief)]
            for key in scaled:
                del self._known[key]
        return self.once(function, scale)

    def shape(self, formula: str) -> Array:
        """One of the formulas in `surface`. Those that are wanted as factors share one pass."""
        together = frozenset(self.wanted).intersection(surface.Shapes._fields)
        names = together if formula in together else frozenset([formula])
        values: Array = getattr(self.once(_shapes, names), formula)
        return values

    def index(self, formula: str) -> Array:
        """One of the formulas in `wetness`."""
        index = getattr(wetness, formula)
        grids = self.drainage.area, wetness.per_width(self.grid), self.shape("gradient")
        return by_strips(lambda area, scale, gradient: index(area * scale, gradient), *grids)

    def drainage_density(self) -> Array:
        """Kilometres of stream per km² of land in a square window."""
        rows, columns = np.nonzero(self.drainage.streams(self.stream_area))
        metres = step_lengths(*self.grid.cell_size)[rows, self.drainage.directions[rows, columns]]
        density = self.drainage.filled * np.float32(0)
        density[rows, columns] = metres / 1000 / self.grid.cell_area[rows]
        means, _ = windows.mean_and_deviation(density, windows.reach(DENSITY_WINDOW, self.grid))
        means[means < 1e-9] = 0  # what a running sum leaves behind
        return means

    def open_water(self) -> Array:
        wet = np.zeros(self.grid.shape, bool) if self.water is None else self.water.copy()
        if self.dem.sea:
            self.dem.sea.paint(wet, True)
        return wet


def _compute(site: Terrain, name: str) -> Array:
    values = np.require(site.registered[name].compute(site), np.float32, ["C", "W"])
    if values.shape != site.grid.shape:
        raise PluginError(f"the factor {name} has the shape {values.shape}, not the grid's")
    return values


def _network(site: Terrain, least_area: float) -> Network:
    largest = float(np.fmax.reduce(site.drainage.area, axis=None))
    if largest < least_area:
        site.note(
            f"No river here drains {least_area:g} km², so factors at that scale refer to the "
            f"outlets; the largest drains {largest:.3g} km²."
        )
    return Network(site.drainage, site.drainage.streams(min(least_area, largest)))


def _relief(site: Terrain, side: float) -> Relief:
    return Relief(site.dem.heights, windows.reach(side, site.grid), lambda: site.drainage.area)


def _shapes(site: Terrain, names: frozenset[str]) -> surface.Shapes:
    return surface.measure(names, site.dem.heights, site.grid)
