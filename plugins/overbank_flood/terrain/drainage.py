"""Where water goes: the filled surface, its flow paths, and walks back up them."""

from dataclasses import dataclass

import numpy as np

from overbank.api import Array
from overbank_flood.compute import at, by_strips, kernel
from overbank_flood.terrain.accumulation import Order, accumulate
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.directions import drain_flats, steepest_descent
from overbank_flood.terrain.fill import fill
from overbank_flood.terrain.neighbours import FLAT, OUTLET, offsets, step_lengths

BYTES_PER_CELL = 25


@dataclass(frozen=True)
class Drainage:
    dem: Dem
    filled: Array
    """Never burned: burning steers the flow, and must not enter any height."""
    directions: Array
    area: Array
    order: Order

    @classmethod
    def of(cls, dem: Dem, water: Array | None = None, drop: float = 0) -> "Drainage":
        surface, directions = route(dem, water, drop)
        if water is not None and drop:
            del surface
            surface = fill(dem.bridged())
        return cls(dem, surface, directions, *accumulate(directions, dem.grid.cell_area))

    def streams(self, least_area: float) -> Array:
        # The margin keeps a cell that drains exactly this area from being lost to rounding.
        threshold = np.float32(least_area * (1 - 1e-6))
        return by_strips(lambda area: area >= threshold, self.area, dtype=bool)

    def reached(self, values: Array, stops: Array, *, or_outlet: bool) -> Array:
        """For each cell, the value at the first of `stops` on its way down.

        Where flow leaves the data first, it is the outlet's value if `or_outlet`, and else NaN.
        """
        found = np.empty_like(values)
        grids = self.directions, stops, values, found
        self.order.upstream(_carry, self._moves, *(grid.ravel() for grid in grids), or_outlet)
        return found

    def height_above(self, stops: Array, *, or_outlet: bool) -> Array:
        """HAND (Rennó et al. 2008). A burned path may climb on the true surface: that counts 0."""
        heights = self.reached(self.filled, stops, or_outlet=or_outlet)
        return by_strips(
            lambda top, base: np.maximum(top - base, 0), self.filled, heights, out=heights
        )

    def distance_to(self, stops: Array) -> Array:
        """Metres along the flow path to the first of `stops`, or to the outlet."""
        distances = np.empty_like(self.filled)
        lengths = step_lengths(*self.dem.grid.cell_size)
        grids = self.directions, stops, distances
        self.order.upstream(_measure, self._moves, *(grid.ravel() for grid in grids), lengths)
        return distances

    @property
    def _moves(self) -> Array:
        return offsets(self.directions.shape[1])


def routing_surface(dem: Dem, water: Array | None, drop: float) -> Array:
    """The DEM with `water` lowered by `drop`, and then filled."""
    surface = dem.bridged()
    if water is not None and drop:
        surface = by_strips(lambda heights, wet: heights - np.float32(drop) * wet, surface, water)
    return fill(surface)


def route(dem: Dem, water: Array | None, drop: float) -> tuple[Array, Array]:
    """The routing surface and its directions."""
    surface = routing_surface(dem, water, drop)
    directions = steepest_descent(surface, step_lengths(*dem.grid.cell_size))
    if dem.sea:
        dem.sea.paint(directions, OUTLET)
    drain_flats(surface, directions)
    return surface, directions


@kernel
def _carry(
    cells: Array,
    moves: Array,
    directions: Array,
    stops: Array,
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
        found[cell] = own if stops[cell] else value


@kernel
def _measure(
    cells: Array, moves: Array, directions: Array, stops: Array, distances: Array, lengths: Array
) -> None:
    columns = np.uint32(len(directions) // len(lengths))
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[at(index)]
        direction = directions[cell]
        onward = distances[at(cell + moves[direction])] + lengths[cell // columns, direction]
        distances[cell] = 0 if stops[cell] | (direction >= FLAT) else onward
