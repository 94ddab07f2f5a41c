"""A DEM made ready for use: heights in metres, with its voids and its sea told apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj

from overbank.api import Array, InputError, Note, Raster, require_memory
from overbank.api.grid import Grid
from overbank_flood.terrain.neighbours import EASTWARD, SOUTHWARD
from overbank_flood.terrain.patches import Patches
from overbank_flood.terrain.units import METRES, height_unit

# A void is bridged if it is within either limit. A larger one may be an inland sea.
LARGEST_VOID_KM2 = 1.0
LARGEST_VOID_CELLS = 100

SMALLEST_SEA_KM2 = 1.0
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
        _require_plausible_cells(grid)
        metres = METRES[z_unit] if z_unit else _stated_metres(raster, grid)
        heights = raster.to_numpy()
        if all(np.isnan(row).all() for row in heights):
            raise InputError("dem", "every cell is no data")
        # Numba would compile every kernel again for a read-only array.
        heights = np.require(heights, requirements="W")
        return cls(grid, heights if metres == 1 else heights * np.float32(metres), find_sea, note)

    @cached_property
    def missing(self) -> Patches:
        return Patches.where(np.isnan, self.heights)

    @cached_property
    def voids(self) -> tuple[Array, Array, Array]:
        """The row, column and patch of each cell in a small hole, which water must cross."""
        holes = self.missing.only(self.missing.total(self.missing.on_edge) == 0)
        small = holes.total(holes.lengths) <= LARGEST_VOID_CELLS
        small |= self._areas(holes) <= LARGEST_VOID_KM2
        if small.any():
            self.note(f"dem: flow is carried across {_tally(holes.only(small))}.")
        if not small.all():
            self.note(f"dem: flow ends at {_tally(holes.only(~small))}, too large to bridge.")
        return holes.only(small).cells()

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
    def sea(self) -> Patches | None:
        """Expanses at exactly 0 m that reach the edge of the data, as global DEMs draw the sea."""
        if not self.find_sea:
            return None
        level = Patches.where(lambda heights: heights == 0, self.heights)
        sea = level.only(level.total(self._on_shore(level)) > 0)
        sea = sea.only(self._areas(sea) >= SMALLEST_SEA_KM2)
        if sea.lengths.sum() in (0, self.heights.size):
            return None
        area = sea.lengths @ self.grid.cell_area[sea.rows]
        self.note(f"dem: {area:,.0f} km² at exactly 0 m reach the edge and are taken as sea.")
        return sea

    def _areas(self, patches: Patches) -> Array:
        return patches.total(patches.lengths * self.grid.cell_area[patches.rows])

    def _on_shore(self, runs: Patches) -> Array:
        """Whether each run is on the grid's edge, or has no data beside either end."""
        found = runs.on_edge
        inner = ~found
        rows = runs.rows[inner]
        for columns in (runs.starts[inner], runs.stops[inner] - 1):
            for south, east in zip(SOUTHWARD[:4], EASTWARD[:4], strict=True):
                found[inner] |= np.isnan(self.heights[rows + south, columns + east])
        return found


def _tally(voids: Patches) -> str:
    return f"{len(np.unique(voids.labels)):,} void(s) of {voids.lengths.sum():,} cell(s) in all"


def _stated_metres(raster: Raster, grid: Grid) -> float:
    """Metres in the height unit that the file states, or that its CRS makes safe to assume."""
    crs = pyproj.CRS(grid.crs)
    if (unit := height_unit(raster.attrs.get("units", ""))) in METRES:
        return METRES[unit]
    if upward := [axis for axis in crs.axis_info if axis.direction == "up"]:
        return float(upward[0].unit_conversion_factor)
    across = crs.axis_info[0]
    if crs.is_geographic or across.unit_conversion_factor == 1:
        return 1.0
    raise InputError(
        "z_unit",
        f"the DEM's grid is measured by the {across.unit_name}, and it states no unit for its "
        f"heights. Set z_unit to one of {', '.join(METRES)}.",
    )


def _require_plausible_cells(grid: Grid) -> None:
    """A wrong CRS, such as degrees tagged as metres, would give absurd slopes and areas."""
    sizes = np.array(grid.cell_size)
    if not (np.isfinite(sizes).all() and sizes.min() >= 0.01):
        raise InputError(
            "dem",
            f"cells of {grid.transform.a:g} at ({grid.transform.c:g}, {grid.transform.f:g}) make "
            "no sense in its CRS. Check that the CRS is the right one.",
        )
