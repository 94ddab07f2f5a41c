"""Where water goes: the filled surface, its flow paths, and walks back up them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from overbank.api import Array, PluginError
from overbank_flood.compute import at, by_strips, kernel
from overbank_flood.terrain.accumulation import FlowOrder, accumulate
from overbank_flood.terrain.burning import burned, drowned_waters
from overbank_flood.terrain.channels import Channels
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.directions import drain_flats, steepest_descent
from overbank_flood.terrain.entering_rivers import River, entering_rivers
from overbank_flood.terrain.fill import fill
from overbank_flood.terrain.inflows import Inflow, lead_inland
from overbank_flood.terrain.neighbours import (
    ESRI_CODES,
    FLAT,
    NO_DATA,
    OUTLET,
    offsets,
    step_lengths,
)

BYTES_PER_CELL = 25
NO_SINKS = np.empty(0, np.int64)
# A closed basin's hollow covers at least this share of its catchment.
CLOSED_SHARE = 0.05


@dataclass(frozen=True)
class D8Drainage:
    """Implements `overbank.api.Drainage`, where the public members are described."""

    dem: Dem
    water: Array | None
    drop: float
    filled: Array
    pointers: Array
    """The flow directions in the codes of `neighbours`, which kernels can use as indices."""
    area: Array
    flow_order: FlowOrder
    inflows: Sequence[Inflow] | None
    sinks: Array

    @classmethod
    def of(
        cls,
        dem: Dem,
        water: Array | None = None,
        drop: float = 0,
        inflows: Sequence[Inflow] | None = None,
    ) -> "D8Drainage":
        lakes = NO_SINKS
        if water is not None:
            filled = fill(dem.bridged())
            if len(lakes := sinks(dem, water, filled)):
                filled = fill_towards(dem.bridged(), lakes)
        surface, directions = route(dem, water, drop, lakes)
        if water is None:
            filled = surface
        if inflows:
            beds = np.fmin(dem.heights, surface)
            channels = Channels(beds, surface, directions, step_lengths(*dem.grid.cell_size))
            for inflow in inflows:
                lead_inland(inflow, channels)
        del surface
        area, order = accumulate(directions, dem.grid.cell_area)
        for cell, upstream in inflows or ():
            area.ravel()[channels.downstream(cell)] += max(upstream - area.flat[cell], 0)
        return cls(dem, water, drop, filled, directions, area, order, inflows, lakes)

    @property
    def routing_surface(self) -> Array:
        if self.water is None:
            return self.filled
        return fill_towards(burned(self.dem, self.water, self.drop), self.sinks)

    @property
    def directions(self) -> Array:
        return by_strips(ESRI_CODES.take, self.pointers, dtype=np.uint8)

    @property
    def order(self) -> Array:
        return np.concatenate([*self.flow_order.headwaters, self.flow_order.trunks])

    @cached_property
    def entering_rivers(self) -> list[River]:
        """The rivers that seem to enter the DEM, the largest last. None if inflows were given."""
        if self.inflows is not None:
            return []
        lengths = step_lengths(*self.dem.grid.cell_size)
        channels = Channels(self.dem.heights, self.filled, self.pointers, lengths)
        return sorted(entering_rivers(self.dem, channels), key=lambda river: river.area)

    def note_entering_rivers(self) -> None:
        if rivers := self.entering_rivers:
            x, y = self.dem.grid.centres(*divmod(rivers[-1].path[0], self.pointers.shape[1]))
            self.dem.note(
                f"dem: {len(rivers):,} river(s) seem to enter across its edge, as at "
                f"{x:.8g}, {y:.8g}. They are taken to be large, but upstream areas in km² count "
                "only the DEM's own land. Give inflows, or a DEM that covers the catchment."
            )

    @cached_property
    def river_size(self) -> Array:
        size = self.area.copy() if self.entering_rivers else self.area
        for path, area in self.entering_rivers:
            size.ravel()[path] = area + np.maximum.accumulate(self.area.ravel()[path])
        return size

    def streams(self, least_area: float) -> Array:
        return at_least(self.area, least_area)

    def rivers(self, least_area: float) -> Array:
        found = self.streams(least_area)
        for path, _ in self.entering_rivers:
            found.ravel()[path] = True
        return found

    def at_first_stream(self, values: Array, streams: Array, *, or_outlet: bool = False) -> Array:
        values = self._flat(values, np.promote_types(values.dtype, np.float32))
        found = np.empty_like(values)
        grids = self.pointers.ravel(), self._flat(streams, bool), values, found
        self.flow_order.upstream(_carry, self._moves, *grids, or_outlet)
        return found.reshape(self.pointers.shape)

    def height_above(self, streams: Array, *, or_outlet: bool = False) -> Array:
        """HAND (Rennó et al. 2008). Flow along mapped water may run uphill, which counts as 0."""
        heights = self.at_first_stream(self.filled, streams, or_outlet=or_outlet)
        return by_strips(
            lambda top, base: np.maximum(top - base, 0), self.filled, heights, out=heights
        )

    def distance_to(self, streams: Array) -> Array:
        distances = np.empty_like(self.filled)
        lengths = step_lengths(*self.dem.grid.cell_size)
        grids = self.pointers.ravel(), self._flat(streams, bool), distances.ravel()
        self.flow_order.upstream(_measure, self._moves, *grids, lengths)
        return distances

    def reaches(self, streams: Array) -> Array:
        """Link each stream cell to the next, except into a junction, and number what is linked."""
        pointers, streams = self.pointers.ravel(), self._flat(streams, bool)
        cells = np.flatnonzero(streams & (pointers != NO_DATA))
        below = cells + self._moves[pointers[cells]]
        upper = np.flatnonzero((below != cells) & streams[below])
        lower = np.searchsorted(cells, below[upper])
        alone = np.bincount(lower)[lower] == 1
        links = coo_array((alone[alone], (upper[alone], lower[alone])), shape=(len(cells),) * 2)
        numbers = np.zeros(self.pointers.shape, np.int32)
        numbers.flat[cells] = 1 + connected_components(links, directed=False)[1]
        return numbers

    def _flat(self, values: Array, dtype: DTypeLike) -> Array:
        """Kernels check no bounds, so an array of another shape must not reach them."""
        if values.shape != self.pointers.shape:
            raise PluginError(f"drainage got an array of the shape {values.shape}, not the grid's")
        return np.require(values, dtype, ["C", "W"]).ravel()

    @property
    def _moves(self) -> Array:
        return offsets(self.pointers.shape[1])


def at_least(area: Array, least: float) -> Array:
    # The margin keeps a cell that drains exactly this area from being lost to rounding.
    threshold = np.float32(least * (1 - 1e-6))
    return by_strips(lambda part: part >= threshold, area, dtype=bool)


def fill_towards(heights: Array, sinks: Array) -> Array:
    """The heights with their depressions filled, where each sink is an outlet too."""
    if not len(sinks):
        return fill(heights)
    holed = heights.copy()
    holed.flat[sinks] = np.nan
    filled = fill(holed)
    filled.flat[sinks] = heights.flat[sinks]
    return filled


def route(
    dem: Dem, water: Array | None, drop: float, sinks: Array = NO_SINKS
) -> tuple[Array, Array]:
    """The routing surface and its directions."""
    surface = fill_towards(burned(dem, water, drop), sinks)
    directions = steepest_descent(surface, step_lengths(*dem.grid.cell_size))
    # The fill leaves a sink's neighbours as they are, and some may lie lower than it.
    around = sinks[:, np.newaxis] + offsets(surface.shape[1])[:8]
    pits = (directions.flat[around] == FLAT) & (surface.flat[around] < surface.flat[sinks][:, None])
    directions.flat[np.append(sinks, around[pits])] = OUTLET
    if dem.sea:
        dem.sea.paint(directions, OUTLET)
    drain_flats(surface, directions)
    return surface, directions


def sinks(dem: Dem, water: Array, filled: Array) -> Array:
    """The lakes that have no way out, as a flat index for each.

    A gorge that a coarse DEM blocks looks the same, but its hollow is tiny beside its catchment.
    """
    if not len(lakes := drowned_waters(dem, water, filled)):
        return lakes
    area, _ = accumulate(route(dem, None, 0)[1], dem.grid.cell_area)
    rows, columns, hollows = ConnectedComponents.where(np.asarray, filled > dem.heights).cells()
    catchments = np.zeros(hollows.max() + 1)
    np.maximum.at(catchments, hollows, area[rows, columns])
    closed = np.bincount(hollows, dem.grid.cell_area[rows]) > CLOSED_SHARE * catchments
    lakes = lakes[closed[hollows[np.searchsorted(rows * filled.shape[1] + columns, lakes)]]]
    if len(lakes):
        dem.note(f"water: {len(lakes):,} lake(s) lie far below any way out; the flow ends in them.")
    return lakes


@kernel
def _carry(
    cells: Array,
    moves: Array,
    directions: Array,
    streams: Array,
    values: Array,
    found: Array,
    or_outlet: bool,
) -> None:
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[at(index)]
        direction, own = directions[cell], values[cell]
        value = found[at(cell + moves[direction])]
        if direction >= FLAT:
            value = own if or_outlet else np.float32(np.nan)
        found[cell] = own if streams[cell] else value


@kernel
def _measure(
    cells: Array, moves: Array, directions: Array, streams: Array, distances: Array, lengths: Array
) -> None:
    columns = np.uint32(len(directions) // len(lengths))
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[at(index)]
        direction = directions[cell]
        onward = distances[at(cell + moves[direction])] + lengths[cell // columns, direction]
        distances[cell] = 0 if streams[cell] | (direction >= FLAT) else onward
