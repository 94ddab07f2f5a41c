"""From a flood's outline and the ground beneath it to the water's level and depth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from overbank.api import Array, Context, Features, InputError, Raster
from overbank.api.grid import Grid
from overbank.api.masks import mask
from overbank.api.tiles import Layer, map_tiles, persist
from overbank_flood.compute import by_strips
from overbank_flood.inundation import results, water_surface
from overbank_flood.inundation.mesh import Mesh, outline_of
from overbank_flood.inundation.shore import DRY, Extent, Shore
from overbank_flood.sampling.record import Record
from overbank_flood.terrain.dem import Dem

# Bytes for each cell: in memory as one tile, and on disk as many.
MEMORY, DISK = 45, 12
# If more of the outline than this is above its own water, it does not fit the terrain.
MOST_ABOVE_WATER = 0.25


def flooded_cells(
    floods: Raster | Features, where: list[str] | None, surveyed: Raster | Features | None, dem: Dem
) -> Layer:
    """1 where it flooded, 0 where it did not, and NaN where that was not seen."""
    record = Record.of([floods], where)
    if isinstance(floods, pd.DataFrame):
        is_area = shapely.area(shapely.make_valid(floods.geometry.to_numpy())) > 0
        if not is_area.any():
            raise InputError(
                "floods",
                "it has no polygon, and points and lines have no shore. For levels or depths at "
                "points, use inundate.",
            )
        if not is_area.all():
            dem.note(f"floods: {np.count_nonzero(~is_area):,} points and lines are left out.")
        record = replace(record, sources=[floods[is_area]])
    flooded, _ = record.layers(dem.grid, dem.note, like=dem.heights)
    if surveyed is None:
        return flooded
    seen = mask("surveyed", surveyed, dem.grid, dem.note, dem.heights)
    return np.where(seen, flooded, np.float32(np.nan))


def from_outline(
    flooded: Layer, heights: Layer, grid: Grid, context: Context
) -> tuple[Raster, Raster, Raster]:
    """The depth, the level, and where they are reliable."""
    context.progress(0.1, "Tracing the shore", until=0.6, passes=6)
    outline = outline_of(flooded, heights)
    extent = Extent.of(outline, heights)
    if not extent.cells:
        raise InputError("floods", "it marks no cell for which the DEM has a height")
    if not extent.pairs:
        raise InputError(
            "floods",
            "it has no shore: no flooded cell lies beside a dry one. In a raster, mark dry land "
            "as 0, because no data means that it was not seen.",
        )
    shore = Shore.of(outline, heights, extent.pairs)
    mesh = Mesh.of(outline, water_surface.block_side(extent))

    context.progress(0.6, "Fitting the water's surface", until=0.9, passes=3)
    surface = water_surface.fit(mesh, shore, float(grid.spacing.mean()))
    levels = persist(mesh.paint(surface.levels, mesh.gradients(surface.levels)))
    depths = by_strips(_depths, outline, levels, heights)
    reliable = mesh.paint(surface.is_reliable * 1.0)

    context.note(f"The depth {results.CAVEAT}")
    if (doubtful := mesh.areas[~surface.is_reliable].sum() / extent.cells) > 0:
        unknown = np.isnan(surface.levels).any()
        context.note(
            f"floods: {_share(doubtful)} of it has too little shore to fix its level, or a shore "
            "that follows no level. It is 0 in reliable, and its depths may be metres out."
            + (" A flood with no shore at all has no depth." if unknown else "")
        )
    above = sum(map_tiles(lambda tile: np.count_nonzero(levels[tile] < heights[tile]), levels))
    if above > MOST_ABOVE_WATER * extent.cells:
        context.note(
            f"floods: {_share(above / extent.cells)} of it lies above the level that its shore "
            "gives, and has a depth of 0. The outline may be misplaced, or the DEM too coarse."
        )
    return (
        results.depth_raster(grid, depths),
        results.level_raster(grid, levels),
        results.reliable_raster(grid, reliable, "too little sound shore", "enough shore"),
    )


def _depths(outline: Array, levels: Array, heights: Array) -> Array:
    return np.where(outline == DRY, np.float32(0), np.maximum(levels - heights, 0))


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
