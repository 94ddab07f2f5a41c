"""The pool: an even draw of flood cells and of the rest, which no sampler has touched.

Training sets are chosen from it, and every model is scored on it.
"""

import json
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.random import Generator

from overbank.api import Array, Features, InputError, Note, Raster, Sampler, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.sampling.labels import label_cells, mapped_cells

FLOOD_CELLS = 20_000
OTHER_CELLS = 100_000


@dataclass(frozen=True)
class Design:
    """How a training set is chosen."""

    sampler: Sampler
    ratio: float
    max_floods: int

    def choose(self, cells: Features, generator: Generator) -> Features:
        floods, background = cells[cells["label"] == 1], cells[cells["label"] == 0]
        count = min(len(floods), self.max_floods)
        wanted = max(round(count * self.ratio), 1)
        others = self.sampler.choose(floods, background, wanted, generator)
        if others.empty:
            raise InputError("sampler", f"{self.sampler.name} leaves no non-flood cell to train on")
        chosen = floods.sample(count, random_state=generator).index.union(others.index)
        return cells.loc[chosen]


@dataclass(frozen=True)
class Pool:
    cells: Features
    """A point at each cell's centre, with a column per factor and `label`. Indexed by flat cell."""
    grid: Grid
    prevalence: float
    """The share of surveyed cells that flooded, which the pool itself overstates."""
    surveyed_area: float


def draw(
    factors: Stack,
    record: Raster | Features,
    surveyed: Raster | Features | None,
    water: Raster | Features | None,
    design: Design,
    generator: Generator,
    note: Note,
) -> Pool:
    grid = Grid.of(factors)
    labels = label_cells(mapped_cells(factors), grid, record, surveyed, water, note)
    floods, others = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    # Enough that the training folds alone can fill the design.
    most_floods = max(FLOOD_CELLS, 2 * design.max_floods)
    most_others = max(OTHER_CELLS, int(2 * min(design.max_floods, len(floods)) * design.ratio))
    drawn = [
        generator.choice(cells, min(len(cells), most), replace=False, shuffle=False)
        for cells, most in ((floods, most_floods), (others, most_others))
    ]
    index = np.sort(np.concatenate(drawn))
    columns = {name: values_at(layer, index) for name, layer in factors.data_vars.items()}
    points = gpd.points_from_xy(*grid.centres(*np.divmod(index, grid.shape[1])), crs=grid.crs)
    label = labels.ravel()[index].astype(np.int64)
    cells = gpd.GeoDataFrame({**columns, "label": label}, index=index, geometry=points)
    cells.attrs["factors"] = {
        name: {key: layer.attrs[key] for key in ("kind", "units") if key in layer.attrs}
        for name, layer in factors.data_vars.items()
    }
    prevalence = len(floods) / (len(floods) + len(others))
    return Pool(cells, grid, prevalence, grid.area(labels != NO_CODE))


def values_at(layer: Raster, index: Array) -> Array:
    """A layer's values at flat indices; for a layer made from text, that text."""
    values: Array = layer.to_numpy().ravel()[index]
    if "labels" not in layer.attrs:
        return values
    labels = {float(code): text for code, text in json.loads(layer.attrs["labels"]).items()}
    return np.asarray(pd.Series(values).map(labels))
