"""The pool: an even draw of flood cells and of the rest, which no sampler has touched.

Training sets are chosen from it, and every model is scored on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.random import Generator

from overbank.api import Array, Features, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.sampling.labels import Labels
from overbank_flood.sampling.projection import ground_positions
from overbank_flood.terrain.layers import values_at

SCORED_FLOODS = 20_000
SCORED_OTHERS = 100_000
MOST_DRY = 3000


@dataclass(frozen=True)
class Pool:
    cells: Features
    """A point at each cell's centre, with a column per factor and `label`.

    The index is the flat cell. For several events, it runs on from each one's grid to the next.
    """
    scored: int
    """The first so many are scored on. They are the same however many follow for training."""
    grid: Grid
    flooded: Array
    """Every flood cell, drawn or not."""
    others: int
    """How many surveyed cells have no flood."""
    surveyed_area: float
    dry: Array
    """Cells that the record calls dry."""
    added: Array
    """Those of them that the even draw missed."""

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
        rows, columns = np.divmod(cells, self.grid.shape[1])
        return np.column_stack(self.grid.centres(rows % self.grid.shape[0], columns))


def draw(
    records: Sequence[tuple[Stack, Labels]], wanted: tuple[int, int], seed: int, share: float = 1
) -> Pool:
    """At least the `wanted` numbers of floods and of others, where there are that many.

    There is one record, or one for each event. `share` scales the number of cells to score on.
    """
    grid = Grid.of(records[0][0])
    codes = np.concatenate([labels.codes.ravel() for _, labels in records])
    starts = records[0][1].codes.size * np.arange(len(records))
    classes = np.flatnonzero(codes == 1), np.flatnonzero(codes == 0)
    counts = int(share * SCORED_FLOODS), int(share * SCORED_OTHERS)
    drawn = [
        _draw(cells, scored, most, np.random.default_rng([seed, scored]))
        for cells, scored, most in zip(classes, counts, wanted, strict=True)
    ]
    scored, extra = (np.sort(np.concatenate(part)) for part in zip(*drawn, strict=True))
    dry = np.concatenate([labels.dry + at for (_, labels), at in zip(records, starts, strict=True)])
    dry, _ = _draw(dry, MOST_DRY, 0, np.random.default_rng(seed))
    added = np.setdiff1d(dry, np.append(scored, extra))
    cells = _table_of([factors for factors, _ in records], np.concatenate([scored, extra, added]))
    cells.insert(cells.shape[1] - 1, "label", codes[cells.index].astype(np.int64))
    surveyed = grid.area(records[0][1].codes != NO_CODE)
    return Pool(cells, len(scored), grid, classes[0], len(classes[1]), surveyed, dry, added)


def _table_of(stacks: Sequence[Stack], index: Array) -> Features:
    if len(stacks) == 1:
        return table_at(stacks[0], index)
    owners, cells = np.divmod(index, stacks[0].sizes["y"] * stacks[0].sizes["x"])
    parts = [
        table_at(stacks[owner], cells[owners == owner]).set_axis(index[owners == owner])
        for owner in np.unique(owners)
    ]
    table = pd.concat(parts).loc[index]
    table.attrs = parts[0].attrs
    return table


def table_at(factors: Stack, index: Array) -> Features:
    """The factors at flat indices, as points."""
    grid = Grid.of(factors)
    columns = {name: values_at(layer, index) for name, layer in factors.data_vars.items()}
    points = gpd.points_from_xy(*grid.centres(*np.divmod(index, grid.shape[1])), crs=grid.crs)
    cells = gpd.GeoDataFrame(columns, index=index, geometry=points)
    cells.attrs["factors"] = {
        name: {
            key: layer.attrs[key] for key in ("kind", "units", "derivation") if key in layer.attrs
        }
        for name, layer in factors.data_vars.items()
    }
    return cells


def _draw(cells: Array, scored: int, most: int, generator: Generator) -> tuple[Array, Array]:
    first = generator.choice(len(cells), min(len(cells), scored), replace=False, shuffle=False)
    rest = np.delete(cells, first) if most > scored else cells[:0]
    more = min(len(rest), max(most - scored, 0))
    return cells[first], rest[generator.choice(len(rest), more, replace=False, shuffle=False)]
