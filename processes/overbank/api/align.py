"""Bringing rasters and features onto a grid, by their coordinates and never by their shape."""

from typing import Literal

import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.warp import Resampling, reproject, transform_bounds

from overbank.api.context import Note
from overbank.api.errors import InputError
from overbank.api.grid import Bounds, Grid
from overbank.api.types import Array, Features, Kind, Raster

type Quantity = Kind | Literal["count"]

# How to resample from larger cells, and from smaller ones. Codes and bearings are never averaged.
RESAMPLING: dict[Quantity, tuple[Resampling, Resampling]] = {
    "continuous": (Resampling.bilinear, Resampling.average),
    "categorical": (Resampling.nearest, Resampling.mode),
    "circular": (Resampling.nearest, Resampling.nearest),
    "count": (Resampling.sum, Resampling.sum),
}


def resample(name: str, raster: Raster, grid: Grid, quantity: Quantity) -> Array:
    """A raster's values on `grid`, NaN where it has none."""
    source = Grid.of(raster)
    if source == grid:
        return raster.to_numpy()
    require_overlap(name, source, grid)
    values = np.full(grid.shape, np.nan, np.float32)
    reproject(
        raster.to_numpy(),
        values,
        src_crs=source.crs,
        src_transform=source.transform,
        src_nodata=np.nan,
        dst_crs=grid.crs,
        dst_transform=grid.transform,
        dst_nodata=np.nan,
        resampling=RESAMPLING[quantity][is_finer(source, grid)],
    )
    return values


def is_finer(source: Grid, grid: Grid) -> bool:
    return bool(source.cell_area.mean() < 0.9 * grid.cell_area.mean())


def require_overlap(name: str, source: Grid, grid: Grid) -> None:
    if not _footprint(grid, source.crs).intersects(shapely.box(*source.bounds)):
        raise _misses(name, source.bounds, source.crs, grid)


def locate(name: str, features: Features, grid: Grid, note: Note) -> Features:
    """The features that reach the grid, made valid and in its CRS. The rest are counted."""
    near = features[features.intersects(_footprint(grid, features.crs))].to_crs(grid.crs)
    near = near.set_geometry(near.make_valid())
    inside = near[near.intersects(shapely.box(*grid.bounds))]
    if inside.empty:
        swapped = shapely.transform(features.geometry.values, lambda points: points[:, ::-1])
        fits = shapely.intersects(swapped, _footprint(grid, features.crs)).any()
        advice = " Swapping x and y (longitude and latitude) would fit." if fits else ""
        raise _misses(name, tuple(features.total_bounds), features.crs, grid, advice)
    if dropped := len(features) - len(inside):
        note(f"{name}: {dropped:,} of {len(features):,} features lie outside the DEM; dropped.")
    return inside


def _footprint(grid: Grid, crs: CRS) -> shapely.Geometry:
    """A box around the grid in another CRS, or two if it straddles the antimeridian."""
    west, south, east, north = transform_bounds(grid.crs, crs, *grid.bounds)
    if west <= east:
        return shapely.box(west, south, east, north)
    return shapely.box(west, south, 180, north) | shapely.box(-180, south, east, north)


def _misses(name: str, bounds: Bounds, crs: CRS, grid: Grid, advice: str = "") -> InputError:
    def extent(west: float, south: float, east: float, north: float) -> str:
        return f"x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g}"

    dem = transform_bounds(grid.crs, crs, *grid.bounds)
    return InputError(
        name,
        f"it does not overlap the DEM. In its own coordinates it spans {extent(*bounds)}, and "
        f"the DEM {extent(*dem)}.{advice or ' Check that both have the right CRS.'}",
    )
