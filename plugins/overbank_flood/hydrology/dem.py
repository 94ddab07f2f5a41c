"""A DEM made ready for use: heights in metres, with its voids and its sea told apart."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from overbank.api import Array, InputError, Note, Raster
from overbank.api.grid import Grid
from overbank.api.tiles import Layer, layer_of, persist, split, updated
from overbank.api.units import METRES
from overbank_flood.hydrology.breaching import Cuts, breach
from overbank_flood.hydrology.gaps import across_gaps
from overbank_flood.hydrology.georeferencing import (
    holds_depths,
    require_plausible_cells,
    stated_metres,
)
from overbank_flood.hydrology.ocean import Ocean
from overbank_flood.hydrology.sea import Drawing, Parts, find_sea
from overbank_flood.hydrology.untagged_nodata import mask_untagged_nodata
from overbank_flood.raster import ConnectedComponents, edge_cells
from overbank_flood.wording import counted

# A void is bridged if it is within either limit. A larger one may be an inland sea.
LARGEST_VOID_KM2 = 1.0
LARGEST_VOID_CELLS = 100

# Cells finer than this many metres show the roads and bridges that dam a river.
BREACHED_BELOW = 12


@dataclass(frozen=True)
class Dem:
    """Heights in metres on their grid, with the sea and the voids that are in them."""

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
    def outside(self) -> ConnectedComponents:
        """The cells with no data that is not bridged."""
        return ConnectedComponents.where(np.isnan, self.bridged())

    @cached_property
    def edge(self) -> Array:
        """The cells at the edge of the data, as flat indices."""
        return edge_cells(self.bridged())

    def bridged(self) -> Layer:
        """The heights, with a level for the no data that water must cross or run into.

        A small void or a narrow gap is level with its lowest shore, where it dams nothing.
        """
        heights = updated(self.heights, *self._gaps)
        for part, level in (self._voids, self._void_levels), (self._blank_sea, self._sea_level):
            if part and len(part.rows):
                heights = part.paint(heights.copy() if heights is self.heights else heights, level)
        return heights

    def breached(self) -> Layer:
        """The bridged heights, cut through whatever dams a valley if this DEM `breaches`."""
        return updated(self.bridged(), *self._cuts) if self.breaches else self.bridged()

    @cached_property
    def _is_void(self) -> Array:
        """Which runs of `missing` are of a small hole."""
        missing = self.missing
        small = missing.total(missing.lengths) <= LARGEST_VOID_CELLS
        small |= missing.areas(self.grid) <= LARGEST_VOID_KM2
        return np.asarray(small & (missing.total(missing.on_edge) == 0))

    @cached_property
    def _voids(self) -> ConnectedComponents:
        missing, voids = self.missing, self._is_void
        bridged = np.bincount(missing.runs_at(np.unique(self._gaps[0])), minlength=len(voids))
        crossed = voids | (missing.total(bridged) > missing.total(missing.lengths) / 2)
        if crossed.any():
            self.note(f"dem: flow is carried across {_tally(missing.only(crossed))}.")
        if (large := ~crossed & (missing.total(missing.on_edge) == 0)).any():
            self.note(f"dem: flow ends at {_tally(missing.only(large))}, too large to bridge.")
        return missing.only(voids)

    @cached_property
    def _void_levels(self) -> Array:
        return self._voids.extreme(np.fmin, self.heights, reach=1)

    @cached_property
    def _gaps(self) -> tuple[Array, Array]:
        cells, levels = across_gaps(self.missing.only(~self._is_void), self.heights, self.grid)
        inland = self._blank_sea.runs_at(cells) < 0 if self._blank_sea else slice(None)
        return cells[inland], levels[inland]

    @property
    def _blank_sea(self) -> ConnectedComponents | None:
        return self._sea_parts.get("no data") or self._sea_parts.get("assumed")

    @cached_property
    def _sea_level(self) -> Array | float:
        """Beside a sea that is drawn lower, 0 m would be a dam."""
        if not self._blank_sea or len(self._sea_parts) == 1:
            return 0
        return np.fmin(self._blank_sea.extreme(np.fmin, self.heights, reach=1), 0)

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
    def ocean(self) -> Ocean | None:
        return Ocean.around(self.grid) if self.find_sea else None

    @cached_property
    def sea(self) -> ConnectedComponents | None:
        """Where the sea is, for every process. Its cells may have any height, or none."""
        if not self._sea_parts:
            return None
        for drawing, part in self._sea_parts.items():
            self._note_sea(drawing, part)
        return reduce(ConnectedComponents.joined, self._sea_parts.values())

    @cached_property
    def _sea_parts(self) -> Parts:
        if not self.find_sea:
            return {}
        missing = self.missing.only(~self._is_void)
        return find_sea(self.heights, self.grid, missing, self._charted_ocean)

    def _charted_ocean(self) -> Ocean | None:
        return self.ocean if self.ocean and self.ocean.has_land else None

    def _note_sea(self, drawing: Drawing, part: ConnectedComponents) -> None:
        area = part.lengths @ self.grid.cell_area[part.rows]
        how = {
            "bed": "lie below 0 m, join the ocean and are taken as its bed",
            "no data": "have no data, join the ocean and are taken as sea",
            "assumed": "have no data beside land at about 0 m, and are assumed to be sea. If they "
            "are not, turn find_sea off",
        }
        if drawing == "level":
            levels = self.heights[part.rows, [part.starts, part.stops - 1]]
            low, high = levels.min(), levels.max()
            height = f"{low:.3g} to {high:.3g}" if low < high else f"exactly {low:.3g}"
            how["level"] = f"at {height} m reach the edge and are taken as sea"
        self.note(f"dem: {area:,.{0 if area >= 1 else 2}f} km² {how[drawing]}.")


def _tally(voids: ConnectedComponents) -> str:
    count, cells = len(np.unique(voids.labels)), int(voids.lengths.sum())
    return f"{counted(count, 'void')} of {counted(cells, 'cell')}{' in all' * (count > 1)}"
