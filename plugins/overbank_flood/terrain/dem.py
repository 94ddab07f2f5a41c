"""A DEM made ready for use: heights in metres, with its voids and its sea told apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overbank.api import Array, InputError, Note, Raster, require_memory
from overbank.api.grid import Grid
from overbank.api.units import METRES
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.edge import edge_cells
from overbank_flood.terrain.georeferencing import (
    holds_depths,
    require_plausible_cells,
    stated_metres,
)
from overbank_flood.terrain.neighbours import EASTWARD, SOUTHWARD
from overbank_flood.terrain.sea import find_sea
from overbank_flood.terrain.untagged_nodata import mask_untagged_nodata

# A void is bridged if it is within either limit. A larger one may be an inland sea.
LARGEST_VOID_KM2 = 1.0
LARGEST_VOID_CELLS = 100

MOST_CELLS = 2**31 - 1


@dataclass(frozen=True)
class Dem:
    grid: Grid
    heights: Array
    find_sea: bool
    note: Note

    @classmethod
    def of(
        cls, raster: Raster, z_unit: str | None, find_sea: bool, note: Note, bytes_per_cell: int
    ) -> "Dem":
        """Refuses a DEM on which work that takes `bytes_per_cell` would not fit."""
        grid = Grid.of(raster)
        require_memory("dem", grid.shape, bytes_per_cell)
        if raster.size > MOST_CELLS:
            raise InputError("dem", f"it has more than the limit of {MOST_CELLS:,} cells")
        require_plausible_cells(grid)
        metres = METRES[z_unit] if z_unit else stated_metres(raster, grid)
        metres *= -1 if holds_depths(raster, grid) else 1
        heights = raster.to_numpy()
        if all(np.isnan(row).all() for row in heights):
            raise InputError("dem", "every cell is no data")
        # Numba would compile every kernel again for a read-only array.
        heights = np.require(heights, requirements="W")
        heights = heights if metres == 1 else heights * np.float32(metres)
        return cls(
            grid, mask_untagged_nodata(heights, note, edge_only=not find_sea), find_sea, note
        )

    @cached_property
    def missing(self) -> ConnectedComponents:
        return ConnectedComponents.where(np.isnan, self.heights)

    @cached_property
    def voids(self) -> tuple[Array, Array, Array]:
        """The row, column and patch of each cell in a small hole, which water must cross."""
        holes = self.missing.only(self.missing.total(self.missing.on_edge) == 0)
        small = holes.total(holes.lengths) <= LARGEST_VOID_CELLS
        small |= holes.areas(self.grid) <= LARGEST_VOID_KM2
        if small.any():
            self.note(f"dem: flow is carried across {_tally(holes.only(small))}.")
        if not small.all():
            self.note(f"dem: flow ends at {_tally(holes.only(~small))}, too large to bridge.")
        return holes.only(small).cells()

    @cached_property
    def edge(self) -> Array:
        """The cells at the edge of the data, as flat indices."""
        return edge_cells(self.bridged())

    def bridged(self) -> Array:
        """The heights with each small void level with its lowest shore, where it dams nothing."""
        rows, columns, patches = self.voids
        if not len(rows):
            return self.heights
        levels = np.full(patches.max() + 1, np.nan, np.float32)
        for south, east in zip(SOUTHWARD, EASTWARD, strict=True):
            np.fmin.at(levels, patches, self.heights[rows + south, columns + east])
        bridged = self.heights.copy()
        bridged[rows, columns] = levels[patches]
        return bridged

    @cached_property
    def sea(self) -> ConnectedComponents | None:
        if not self.find_sea or not (sea := find_sea(self.heights, self.grid)):
            return None
        area = sea.lengths @ self.grid.cell_area[sea.rows]
        levels = self.heights[sea.rows, [sea.starts, sea.stops - 1]]
        low, high = levels.min(), levels.max()
        height = f"{low:.3g} to {high:.3g}" if low < high else f"exactly {low:.3g}"
        self.note(f"dem: {area:,.0f} km² at {height} m reach the edge and are taken as sea.")
        return sea


def _tally(voids: ConnectedComponents) -> str:
    return f"{len(np.unique(voids.labels)):,} void(s) of {voids.lengths.sum():,} cell(s) in all"
