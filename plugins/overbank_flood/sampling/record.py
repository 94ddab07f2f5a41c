"""A flood record, or inventory, as cells of a grid."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd

from overbank.api import Array, Features, InputError, Note, Raster
from overbank.api.grid import Grid
from overbank.api.masks import marks
from overbank_flood.sampling.flood_columns import Choices, choices_of, column_named, floods_and_dry


@dataclass(frozen=True)
class Record:
    """One or more files of floods, with the rows of each that the user chose."""

    sources: Sequence[Raster | Features]
    chosen: Choices

    @classmethod
    def of(cls, sources: Sequence[Raster | Features], where: Collection[str] | None = None) -> Self:
        chosen = choices_of(where)
        tables = [each for each in sources if isinstance(each, pd.DataFrame)]
        for name in chosen:
            if not any(column_named(table, name) for table in tables):
                had = ", ".join(name for table in tables for name in table if name != "geometry")
                raise InputError(
                    "floods_where", f"the floods have no {name}, only: {had or 'none'}"
                )
        return cls(sources, chosen)

    def cells(self, grid: Grid, note: Note, label: str = "floods") -> tuple[Array, Array]:
        """1 where flooded, 0 where not, and NaN where a raster does not say; and the flat indices
        of the cells that some feature calls dry."""
        layers, dry = [], np.zeros(grid.shape, bool)
        for number, source in enumerate(self.sources, 1):
            name = f"{label} ({number})" if len(self.sources) > 1 else label
            if isinstance(source, pd.DataFrame):
                if missing := [each for each in self.chosen if not column_named(source, each)]:
                    note(f"{name}: it has no column {', '.join(missing)} to choose its rows by.")
                source, stayed_dry = floods_and_dry(source, self.chosen, note)
                dry |= _touched(stayed_dry, grid)
            if len(source):
                layers.append(marks(name, source, grid, note))
        if not layers:
            raise InputError(label, "its columns say that none of them flooded")
        flooded = reduce(np.fmax, layers)
        cells = np.flatnonzero(dry)
        return flooded, cells[flooded.flat[cells] != 1]


def _touched(features: Features, grid: Grid) -> Array | bool:
    """Dry places that miss the DEM are no loss."""
    try:
        return bool(len(features)) and marks("floods", features, grid, lambda _: None) == 1
    except InputError:
        return False
