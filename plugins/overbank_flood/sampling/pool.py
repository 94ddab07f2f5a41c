"""The pool: an even draw of flood cells and of the rest, which no sampler has touched.

Training sets are chosen from it, and every model is scored on it.
"""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
from numpy.random import Generator

from overbank.api import Array, Features, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.sampling.ground import ground_positions
from overbank_flood.terrain.layers import values_at

SCORED_FLOODS = 20_000
SCORED_OTHERS = 100_000


@dataclass(frozen=True)
class Pool:
    cells: Features
    """A point at each cell's centre, with a column per factor and `label`. Indexed by flat cell."""
    scored: int
    """The first so many are scored on. They are the same however many follow for training."""
    grid: Grid
    flooded: Array
    """Every flood cell, drawn or not."""
    others: int
    """How many surveyed cells have no flood."""
    surveyed_area: float

    @property
    def prevalence(self) -> float:
        """The share of surveyed cells that flooded, which the pool itself overstates."""
        return len(self.flooded) / (len(self.flooded) + self.others)

    @property
    def positions(self) -> Array:
        """Of the cells, in ground metres."""
        middle = np.array(self.grid.centres(self.grid.shape[0] / 2, self.grid.shape[1] / 2))
        return ground_positions(self.places(self.cells.index.to_numpy()), self.cells.crs, middle)

    def places(self, cells: Array) -> Array:
        return np.column_stack(self.grid.centres(*np.divmod(cells, self.grid.shape[1])))


def draw(factors: Stack, labels: Array, wanted: tuple[int, int], seed: int) -> Pool:
    """At least the `wanted` numbers of floods and of others, where there are that many."""
    grid = Grid.of(factors)
    classes = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    drawn = [
        _draw(cells, scored, most, np.random.default_rng([seed, scored]))
        for cells, scored, most in zip(classes, (SCORED_FLOODS, SCORED_OTHERS), wanted, strict=True)
    ]
    scored, extra = (np.sort(np.concatenate(part)) for part in zip(*drawn, strict=True))
    cells = table_at(factors, np.concatenate([scored, extra]))
    cells.insert(len(factors), "label", labels.ravel()[cells.index].astype(np.int64))
    return Pool(cells, len(scored), grid, classes[0], len(classes[1]), grid.area(labels != NO_CODE))


def table_at(factors: Stack, index: Array) -> Features:
    """The factors at flat indices, as points."""
    grid = Grid.of(factors)
    columns = {name: values_at(layer, index) for name, layer in factors.data_vars.items()}
    points = gpd.points_from_xy(*grid.centres(*np.divmod(index, grid.shape[1])), crs=grid.crs)
    cells = gpd.GeoDataFrame(columns, index=index, geometry=points)
    cells.attrs["factors"] = {
        name: {key: layer.attrs[key] for key in ("kind", "units") if key in layer.attrs}
        for name, layer in factors.data_vars.items()
    }
    return cells


def _draw(cells: Array, scored: int, most: int, generator: Generator) -> tuple[Array, Array]:
    first = generator.choice(len(cells), min(len(cells), scored), replace=False, shuffle=False)
    rest = np.delete(cells, first) if most > scored else cells[:0]
    more = min(len(rest), max(most - scored, 0))
    return cells[first], rest[generator.choice(len(rest), more, replace=False, shuffle=False)]
