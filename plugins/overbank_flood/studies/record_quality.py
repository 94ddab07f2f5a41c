"""How much of the land a flood record speaks for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from overbank.api import Array, Document, Note
from overbank.api.grid import Grid
from overbank_flood.modelling.folds import CLUSTERED, default_block_size
from overbank_flood.modelling.learners.anchored import FEW_FLOODS
from overbank_flood.sampling.record import Record
from overbank_flood.studies.land import Land
from overbank_flood.terrain.distance_transform import DistanceTransform

# Metres from a recorded place within which the record speaks for the floodplain.
NEAR = 1000


@dataclass(frozen=True)
class RecordedCells:
    flooded: Array
    dry: Array
    """The flat indices of the cells that the record calls dry."""

    @classmethod
    def of(cls, record: Record, grid: Grid, note: Note) -> Self:
        marks, dry = record.cells(grid, note)
        return cls(marks == 1, dry)

    def far_from(self, land: Land) -> Array:
        """The floodplain that is neither near a recorded place nor surveyed."""
        known = self.flooded.copy()
        known.flat[self.dry] = True
        far = land.floodplain & (DistanceTransform.of(known, land.grid).distance > NEAR)
        return np.asarray(far if land.survey is None else far & ~land.survey)

    def count(self, land: Land) -> int:
        return int(np.count_nonzero(self.flooded & land.sampled))

    def quality(self, land: Land) -> Document:
        """A record is clustered if it lies in a few small patches of the land that it is for."""
        grid, sampled = land.grid, land.sampled
        side = default_block_size(grid.area(sampled)) / 2
        size = [sizes.mean() for sizes in reversed(grid.cell_size)]
        squares = (np.argwhere(self.flooded & sampled) * size // side).astype(np.int64) @ [2**31, 1]
        counts = np.sort(np.unique(squares, return_counts=True)[1])[::-1]
        holding_most = np.searchsorted(counts.cumsum(), 0.9 * len(squares)) + 1
        share = holding_most * side**2 / 1e6 / grid.area(sampled)
        return {
            "flood_cells": len(squares),
            "small": len(squares) < FEW_FLOODS,
            "clustered": bool(share < CLUSTERED / 4),
        }
