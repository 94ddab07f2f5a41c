"""Where the land changed class between two maps, and what stands on the land that became worst."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from overbank.api import Array, Raster, Table
from overbank.api.grid import Grid


def transitions(before: Raster, after: Raster, within: Array) -> Table:
    """The km² of each pair of codes, among the cells `within` that have both."""
    rows, _ = np.nonzero(within)
    pairs = pd.DataFrame({"before": before.to_numpy()[within], "after": after.to_numpy()[within]})
    pairs["area_km2"] = Grid.of(before).cell_area[rows]
    return pairs.groupby(["before", "after"], as_index=False).sum()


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


def _labels(raster: Raster) -> dict[int, str]:
    return {int(code): name for code, name in json.loads(raster.attrs.get("labels", "{}")).items()}
