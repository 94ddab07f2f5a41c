"""Where water goes: the filled surface, its flow paths, and walks back up them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from overbank.api import Array, PluginError
from overbank.api.tiles import Layer, as_layer, full_like, is_tiled, marked_cells, updated
from overbank_flood.hydrology.burning import burned
from overbank_flood.hydrology.channels import Channels, downstream
from overbank_flood.hydrology.conditioning import (
    NO_RIM,
    NO_SINKS,
    Rim,
    closed_basins,
    closed_lakes,
    fill_towards,
    route,
)
from overbank_flood.hydrology.dem import Dem
from overbank_flood.hydrology.entering_rivers import RIVER_AREA, River, entering_rivers
from overbank_flood.hydrology.flow_network import FlowNetwork
from overbank_flood.hydrology.inflows import Inflow, led_inland, with_inflows
from overbank_flood.raster import Geography, by_strips, linked_groups
from overbank_flood.raster.neighbours import ESRI_CODES, NO_DATA, next_cells
from overbank_flood.wording import counted

# What routing takes for each cell, in bytes: of memory as one tile, and else of disk.
BYTES_PER_CELL, DISK_PER_CELL = 45, 16
# The share of the DEM's length that an entering river must run to be worth a note.
NOTICEABLE_REACH = 0.25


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
    open_edge: Array | None = None
    """The cells of the edge where rivers are looked for even though there are inflows."""

    @classmethod
    def of(
        cls,
        dem: Dem,
        water: Layer | None = None,
        drop: float = 0,
        inflows: Sequence[Inflow] | None = None,
        rim: Rim = NO_RIM,
    ) -> "D8Drainage":
        # From the smallest, each comes before any that is below it on its river.
        inflows = inflows and sorted(inflows, key=lambda each: each.area)

        def towards(sinks: Array, conditioned: Layer | None = None) -> "D8Drainage":
            surface, directions = route(dem, water, drop, sinks, rim)
            if conditioned is None:
                conditioned = surface if water is None else fill_towards(dem.breached(), sinks)
            if len(rim.cells) and water is None:
                conditioned = _without_rim(conditioned, directions, dem, rim.cells)
            if inflows:
                directions = led_inland(inflows, dem, surface, directions)
            del surface
            network, area = FlowNetwork.accumulated(directions, dem.grid)
            area = with_inflows(area, directions, inflows or ())
            return cls(dem, water, drop, conditioned, network, area, inflows, sinks)

        if water is None:
            drainage = towards(NO_SINKS)
        else:
            filled = fill_towards(dem.breached(), NO_SINKS)
            lakes = closed_lakes(dem, water, filled)
            drainage = towards(lakes, None if len(lakes) else filled)
        lakes = drainage.sinks
        while len(floors := closed_basins(dem, water, drainage.conditioned, drainage.area)):
            sinks = np.append(drainage.sinks, floors)
            del drainage
            drainage = towards(sinks)
        if len(floors := drainage.sinks[len(lakes) :]):
            dem.note(
                f"dem: the flow ends in {counted(len(floors), 'basin')} that no flood could fill, "
                f"as at {Geography(dem.grid).place_of(floors[0])}. If a river does leave there, "
                "give it as water."
            )
        return drainage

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
        """The rivers whose size is guessed, the largest last."""
        doubtful = (each for each in self.inflows or () if each.unknown)
        rivers = [River(self.downstream(each.cell), each.unknown) for each in doubtful]
        if self.inflows is None or self.open_edge is not None:
            lengths = self.network.lengths
            channels = Channels(self.dem.heights, self.conditioned, self.pointers, lengths)
            rivers += [
                river
                for river in entering_rivers(self.dem, channels)
                if self.open_edge is None or river.path[0] in self.open_edge
            ]
        return sorted(rivers, key=lambda river: (river.area, river.path[0]))

    def note_entering_rivers(self) -> None:
        """Tell of those that are mostly from beyond the DEM for a good part of the way across."""
        across = max(self.pointers.shape) * NOTICEABLE_REACH
        rivers = [
            path
            for path, guess in self.entering_rivers
            if guess >= RIVER_AREA and np.count_nonzero(self.area.take(path) < guess) > across
        ]
        if rivers:
            subject = f"{len(rivers):,} rivers seem" if len(rivers) > 1 else "a river seems"
            self.dem.note(
                f"dem: {subject} to enter across its edge, as at "
                f"{Geography(self.dem.grid).place_of(rivers[-1][0])}. Such a river's size is "
                "guessed, and upstream areas in km² count only the land that was given. Give "
                "inflows, or surroundings that cover the catchment."
            )

    @cached_property
    def river_size(self) -> Layer:
        if not (rivers := self.entering_rivers):
            return self.area
        cells = np.concatenate([path for path, _ in rivers])
        own = np.split(self.area.take(cells), np.cumsum([len(path) for path, _ in rivers[:-1]]))
        sizes = [
            river.area + np.maximum.accumulate(each)
            for river, each in zip(rivers, own, strict=True)
        ]
        return updated(self.area, cells, np.concatenate(sizes))

    def streams(self, least_area: float) -> Layer:
        return at_least(self.area, least_area)

    def rivers(self, least_area: float) -> Layer:
        least = min(least_area, RIVER_AREA)
        paths = [path for path, guess in self.entering_rivers if guess >= least]
        return updated(self.streams(least_area), np.concatenate([NO_SINKS, *paths]), True)

    def downstream(self, cell: int, most: float = np.inf) -> Array:
        """The flat indices of the cells along the flow from this one, itself included."""
        return downstream(self.pointers, cell, most)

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
        below = next_cells(cells, self.pointers)
        upper = np.flatnonzero((below != cells) & np.isin(below, cells))
        lower = np.searchsorted(cells, below[upper])
        alone = np.bincount(lower)[lower] == 1
        numbers = 1 + linked_groups(len(cells), upper[alone], lower[alone])
        return updated(full_like(self.pointers, 0, np.int32), cells, numbers)

    def _checked(self, values: Layer, dtype: DTypeLike) -> Layer:
        """Kernels check no bounds, so an array of another shape must not reach them."""
        if values.shape != self.pointers.shape:
            raise PluginError(f"drainage got an array of the shape {values.shape}, not the grid's")
        return as_layer(values, dtype, self.pointers)


def _without_rim(filled: Layer, directions: Layer, dem: Dem, rim: Array) -> Layer:
    """The rim only steers the flow, so its cells go back to their own heights, or the water's."""
    onward = next_cells(rim, directions)
    held = np.where(np.isin(onward, rim), np.nan, filled.take(onward))
    return updated(filled, rim, np.fmax(dem.heights.take(rim), held))


def at_least(area: Layer, least: float) -> Layer:
    """Whether each cell drains at least so many km²."""
    # The margin keeps a cell that drains exactly this area from being lost to rounding.
    threshold = np.float32(least * (1 - 1e-6))
    return by_strips(lambda part: part >= threshold, area, dtype=bool)
