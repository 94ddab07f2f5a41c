"""Where the land changed class between two maps, and what stands on the land that became worst."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from overbank.api import Array, Note, Raster, Table
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.compute import in_parallel, strips


def compare_classes(
    before: Raster, after: Raster, top: int, uses: Sequence[Raster], note: Note
) -> tuple[Raster, Table, Table | None]:
    """Each cell's change of class, the transitions, and the use of land that entered the `top`."""
    old, new = before.to_numpy(), after.to_numpy()
    both = (old != NO_CODE) & (new != NO_CODE)
    if lone := np.count_nonzero((old != NO_CODE) ^ (new != NO_CODE)):
        note(f"{lone:,} cells have a value in only one of the maps, and are left out.")
    steps = np.where(both, new.astype(np.float32) - old, np.nan)
    return (
        Grid.of(before).raster(steps, kind="categorical"),
        class_transitions(before, after, both),
        land_use(uses, both & (new == top) & (old != top)) if uses else None,
    )


def transitions(before: Raster, after: Raster, within: Array) -> Table:
    """The km² of each pair of codes, among the cells `within` that have both."""
    (old, olds), (new, news) = (_numbered(each) for each in (before, after))
    areas, count = Grid.of(before).cell_area, len(olds) * len(news)

    def total(rows: slice) -> Array:
        pairs = old[rows].astype(np.intp) * len(news) + new[rows]
        weights = areas[rows, np.newaxis] * (within[rows] & (old[rows] >= 0) & (new[rows] >= 0))
        return np.bincount(pairs.clip(0).ravel(), weights.ravel(), count)

    totals = np.sum(in_parallel(total, strips(old.shape)), axis=0)
    pairs = pd.MultiIndex.from_product([olds, news], names=["before", "after"])
    return pd.DataFrame({"area_km2": totals}, pairs)[totals > 0].reset_index()


def class_transitions(before: Raster, after: Raster, both: Array) -> Table:
    """Every pair of classes, those that no land took included."""
    names = _labels(before)
    table = transitions(before, after, both).set_index(["before", "after"])
    codes = sorted({*names, *table.index.get_level_values(0), *table.index.get_level_values(1)})
    every = pd.MultiIndex.from_product([codes, codes], names=["before", "after"])
    table = table.reindex(every, fill_value=0).reset_index().astype({"before": int, "after": int})
    return table.assign(
        before_name=table["before"].map(names), after_name=table["after"].map(names)
    )


def land_use(layers: Sequence[Raster], within: Array) -> Table:
    """From the first layer to the last, the largest change first."""
    table = transitions(layers[0], layers[-1], within)
    for column, layer in (("before", layers[0]), ("after", layers[-1])):
        names = _labels(layer)
        table[column] = table[column].map(names) if names else table[column].astype(int)
    return table.sort_values("area_km2", ascending=False, kind="stable", ignore_index=True)


def _numbered(raster: Raster) -> tuple[Array, Array]:
    """Each cell's place among the raster's codes, or -1; and those codes."""
    values = raster.to_numpy()
    if values.dtype == np.uint8:
        return values, np.arange(256)
    places, codes = pd.factorize(values.ravel(), sort=True)
    return places.reshape(values.shape), codes


def _labels(raster: Raster) -> dict[int, str]:
    return {int(code): name for code, name in json.loads(raster.attrs.get("labels", "{}")).items()}
