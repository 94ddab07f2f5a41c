"""A DEM made ready for use: heights in metres, with its voids and its sea told apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from overbank.api import Array, InputError, Note, Raster
from overbank.api.grid import Grid
from overbank.api.tiles import Layer, layer_of, persist, split, updated
from overbank.api.units import METRES
from overbank_flood.phrases import counted
from overbank_flood.terrain.breaching import Cuts, breach
from overbank_flood.terrain.connected_components import ConnectedComponents
from overbank_flood.terrain.edge import edge_cells
from overbank_flood.terrain.georeferencing import (
    holds_depths,
    require_plausible_cells,
    stated_metres,
)
from overbank_flood.terrain.sea import find_sea
from overbank_flood.terrain.untagged_nodata import mask_untagged_nodata

# A void is bridged if it is within either limit. A larger one may be an inland sea.
LARGEST_VOID_KM2 = 1.0
LARGEST_VOID_CELLS = 100

# Cells finer than this many metres show the roads and bridges that dam a river.
BREACHED_BELOW = 12


@dataclass(frozen=True)
class Dem:
    grid: Grid
    heights: Layer
    find_sea: bool
    breaches: bool
    note: Note

    @classmethod
    def of(
        cls,
        raster: Raster,
        z_unit: str | None,
        find_sea: bool,
        note: Note,
        bytes_per_cell: int,
        disk_per_cell: int = 0,
        depressions: Literal["breach", "fill"] | None = None,
    ) -> "Dem":
        """The DEM is one tile if work that takes `bytes_per_cell` fits in memory."""
        grid = Grid.of(raster)
        require_plausible_cells(grid)
        metres = METRES[z_unit] if z_unit else stated_metres(raster, grid)
        metres *= -1 if holds_depths(raster, grid) else 1
        heights = layer_of("dem", raster, bytes_per_cell, disk_per_cell)
        heights = persist(heights if metres == 1 else heights * np.float32(metres))
        if all(np.isnan(heights[window]).all() for window in split(grid.shape, 512)):
            raise InputError("dem", "every cell is no data")
        heights = mask_untagged_nodata(heights, note, edge_only=not find_sea)
        is_fine = bool(grid.spacing.max() < BREACHED_BELOW)
        return cls(
            grid, heights, find_sea, depressions == "breach" if depressions else is_fine, note
        )

    @cached_property
    def missing(self) -> ConnectedComponents:
        return ConnectedComponents.where(np.isnan, self.heights)

    @cached_property
    def voids(self) -> Array:
        """Which runs of `missing` are of a small hole, which water must cross."""
        missing = self.missing
        holes = missing.total(missing.on_edge) == 0
        small = missing.total(missing.lengths) <= LARGEST_VOID_CELLS
        small |= missing.areas(self.grid) <= LARGEST_VOID_KM2
        if (holes & small).any():
            self.note(f"dem: flow is carried across {_tally(missing.only(holes & small))}.")
        if (large := holes & ~small).any():
            self.note(f"dem: flow ends at {_tally(missing.only(large))}, too large to bridge.")
        return np.asarray(holes & small)

    @cached_property
    def edge(self) -> Array:
        """The cells at the edge of the data, as flat indices."""
        return edge_cells(self.bridged())

    def bridged(self) -> Layer:
        """The heights with each small void level with its lowest shore, where it dams nothing."""
        if not self.voids.any():
            return self.heights
        return self.missing.only(self.voids).paint(self.heights.copy(), self._void_levels)

    def breached(self) -> Layer:
        """The bridged heights, cut through whatever dams a valley if this DEM `breaches`."""
        return updated(self.bridged(), *self._cuts) if self.breaches else self.bridged()

    @cached_property
    def _void_levels(self) -> Array:
        return self.missing.only(self.voids).extreme(np.fmin, self.heights, reach=1)

    @cached_property
    def _cuts(self) -> Cuts:
        cells, levels = breach(self.bridged(), self.grid)
        if len(cells):
            self.note(
                f"dem: {len(np.unique(cells)):,} cells are cut through, so that roads and bridges "
                "dam no valley. Set depressions to fill to leave them whole."
            )
        return cells, levels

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
    count, cells = len(np.unique(voids.labels)), int(voids.lengths.sum())
    return f"{counted(count, 'void')} of {counted(cells, 'cell')}{' in all' * (count > 1)}"
