"""Where water goes: the filled surface, its flow paths, and walks back up them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from overbank.api import Array, PluginError
from overbank.api.tiles import Layer, as_layer, full_like, is_tiled, marked_cells, persist, updated
from overbank_flood.compute import by_strips
from overbank_flood.pages.geography import Geography
from overbank_flood.terrain.burning import burned
from overbank_flood.terrain.channels import Channels, downstream
from overbank_flood.terrain.conditioning import NO_SINKS, closed_lakes, fill_towards, route
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.entering_rivers import River, entering_rivers
from overbank_flood.terrain.flow_network import FlowNetwork
from overbank_flood.terrain.inflows import Inflow, lead_inland, with_inflows
from overbank_flood.terrain.neighbours import ESRI_CODES, NO_DATA, offsets, step_lengths

# What routing takes for each cell, in bytes: of memory as one tile, and else of disk.
BYTES_PER_CELL, DISK_PER_CELL = 45, 16


@dataclass(frozen=True)
class D8Drainage:
    """Implements `overbank.api.Drainage`, where the public members are described."""

    dem: Dem
    water: Layer | None
    drop: float
    conditioned: Layer
    network: FlowNetwork
    area: Layer
    inflows: Sequence[Inflow] | None
    sinks: Array

    @classmethod
    def of(
        cls,
        dem: Dem,
        water: Layer | None = None,
        drop: float = 0,
        inflows: Sequence[Inflow] | None = None,
    ) -> "D8Drainage":
        lakes = NO_SINKS
        if water is not None:
            conditioned = fill_towards(dem.breached(), lakes)
            if len(lakes := closed_lakes(dem, water, conditioned)):
                conditioned = fill_towards(dem.breached(), lakes)
        surface, directions = route(dem, water, drop, lakes)
        if water is None:
            conditioned = surface
        if inflows:
            beds = np.fmin(dem.heights, surface)
            channels = Channels(beds, surface, directions, step_lengths(*dem.grid.cell_size))
            for inflow in inflows:
                lead_inland(inflow, channels)
            directions = persist(channels.directions)
            del beds, channels
        del surface
        network, area = FlowNetwork.accumulated(directions, dem.grid)
        area = with_inflows(area, directions, inflows or ())
        return cls(dem, water, drop, conditioned, network, area, inflows, lakes)

    @property
    def pointers(self) -> Layer:
        """The flow directions in the codes of `neighbours`, which kernels can use as indices."""
        return self.network.directions

    @cached_property
    def filled(self) -> Layer:
        if not self.dem.breaches:
            return self.conditioned
        return fill_towards(self.dem.bridged(), self.sinks)

    @property
    def routing_surface(self) -> Layer:
        if self.water is None:
            return self.conditioned
        return fill_towards(burned(self.dem, self.water, self.drop), self.sinks)

    @property
    def directions(self) -> Layer:
        return by_strips(ESRI_CODES.take, self.pointers, dtype=np.uint8)

    @property
    def order(self) -> Array:
        if is_tiled(self.pointers):
            raise PluginError("a tiled grid has no one order, so a tiled factor cannot ask for it")
        cells: Array = self.network.order.cells
        return cells

    @cached_property
    def entering_rivers(self) -> list[River]:
        """The rivers that seem to enter the DEM, the largest last. None if inflows were given."""
        if self.inflows is not None:
            return []
        channels = Channels(self.dem.heights, self.conditioned, self.pointers, self.network.lengths)
        rivers = entering_rivers(self.dem, channels)
        return sorted(rivers, key=lambda river: (river.area, river.path[0]))

    def note_entering_rivers(self) -> None:
        if rivers := self.entering_rivers:
            subject = f"{len(rivers):,} rivers seem" if len(rivers) > 1 else "a river seems"
            self.dem.note(
                f"dem: {subject} to enter across its edge, as at "
                f"{Geography(self.dem.grid).place_of(rivers[-1].path[0])}. Such a river is taken "
                "to be large, but upstream areas in km² count only the DEM's own land. Give "
                "inflows, or a DEM that covers the catchment."
            )

    @cached_property
    def river_size(self) -> Layer:
        if not (rivers := self.entering_rivers):
            return self.area
        cells = self._entering_cells
        own = np.split(self.area.take(cells), np.cumsum([len(path) for path, _ in rivers[:-1]]))
        sizes = [
            river.area + np.maximum.accumulate(each)
            for river, each in zip(rivers, own, strict=True)
        ]
        return updated(self.area, cells, np.concatenate(sizes))

    def streams(self, least_area: float) -> Layer:
        return at_least(self.area, least_area)

    def rivers(self, least_area: float) -> Layer:
        return updated(self.streams(least_area), self._entering_cells, True)

    def downstream(self, cell: int) -> Array:
        """The flat indices of the cells along the flow from this one, itself included."""
        return downstream(self.pointers, cell)

    def at_first_stream(self, values: Layer, streams: Layer, *, or_outlet: bool = False) -> Layer:
        values = self._checked(values, np.promote_types(values.dtype, np.float32))
        return self.network.carry(values, self._checked(streams, bool), or_outlet)

    def height_above(self, streams: Layer, *, or_outlet: bool = False) -> Layer:
        """HAND (Rennó et al. 2008). Flow along mapped water may run uphill, which counts as 0."""
        heights = self.at_first_stream(self.conditioned, streams, or_outlet=or_outlet)
        return by_strips(
            lambda top, base: np.maximum(top - base, 0), self.conditioned, heights, out=heights
        )

    def distance_to(self, streams: Layer) -> Layer:
        return self.network.measure(self._checked(streams, bool))

    def reaches(self, streams: Layer) -> Layer:
        """Link each stream cell to the next, except into a junction, and number what is linked."""
        cells = marked_cells(self._checked(streams, bool) & (self.pointers != NO_DATA))
        below = cells + offsets(self.pointers.shape[1])[self.pointers.take(cells)]
        upper = np.flatnonzero((below != cells) & np.isin(below, cells))
        lower = np.searchsorted(cells, below[upper])
        alone = np.bincount(lower)[lower] == 1
        links = coo_array((alone[alone], (upper[alone], lower[alone])), shape=(len(cells),) * 2)
        numbers = 1 + connected_components(links, directed=False)[1]
        return updated(full_like(self.pointers, 0, np.int32), cells, numbers)

    @property
    def _entering_cells(self) -> Array:
        return np.concatenate([NO_SINKS, *(path for path, _ in self.entering_rivers)])

    def _checked(self, values: Layer, dtype: DTypeLike) -> Layer:
        """Kernels check no bounds, so an array of another shape must not reach them."""
        if values.shape != self.pointers.shape:
            raise PluginError(f"drainage got an array of the shape {values.shape}, not the grid's")
        return as_layer(values, dtype, self.pointers)


def at_least(area: Layer, least: float) -> Layer:
    # The margin keeps a cell that drains exactly this area from being lost to rounding.
    threshold = np.float32(least * (1 - 1e-6))
    return by_strips(lambda part: part >= threshold, area, dtype=bool)
