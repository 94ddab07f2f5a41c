"""Bringing rasters and features onto a grid, by their coordinates and never by their shape."""

from typing import Literal

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.warp import Resampling, reproject, transform_bounds

from overbank.core.context import Note
from overbank.core.errors import InputError
from overbank.core.grid import Bounds, Grid
from overbank.core.reprojection import footprint, note_ballpark, on_grid
from overbank.core.types import Array, Features, Kind, Raster

type Quantity = Kind | Literal["count"]

# How to resample from larger cells, and from smaller ones. Codes and bearings are never averaged.
RESAMPLING: dict[Quantity, tuple[Resampling, Resampling]] = {
    "continuous": (Resampling.bilinear, Resampling.average),
    "categorical": (Resampling.nearest, Resampling.mode),
    "circular": (Resampling.nearest, Resampling.nearest),
    "count": (Resampling.sum, Resampling.sum),
}

# Cells kept around a window, for interpolation at its edge.
MARGIN = 3


def resample(name: str, raster: Raster, grid: Grid, quantity: Quantity) -> Array:
    """Resample a raster to `grid`. Cells for which it has no data are NaN."""
    if Grid.of(raster) == grid:
        return raster.to_numpy()
    source, known = without_seam(name, raster, grid)
    values = np.full(grid.shape, np.nan, np.float32)
    reproject(
        known,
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
    """Refuse the input `name` if no part of it lies on `grid`."""
    _span(name, source, grid)


def cells_over(name: str, source: Grid, grid: Grid) -> tuple[slice, slice]:
    """Return the rows and columns of `source` that cover `grid`, with a margin.

    The input `name` is refused if the two do not overlap.
    """
    rows, columns = _span(name, source, grid)
    if _straddles_seam(source, columns):
        columns = slice(0, source.shape[1])
    rows, columns = (
        slice(max(part.start, 0), min(part.stop, size))
        for part, size in zip((rows, columns), source.shape, strict=True)
    )
    return rows, columns


def locate(
    name: str, features: Features, grid: Grid, note: Note, *, whole: bool = False
) -> Features:
    """Return the features that overlap the grid, made valid and in the grid's CRS.

    A note says how many were dropped. Unless `whole` is true, a feature that spans a continent is
    clipped to the grid's wider surroundings.
    """
    inside = on_grid(features, grid, whole=whole)
    if inside.empty:
        swapped = shapely.transform(features.geometry.values, lambda points: points[:, ::-1])
        fits = shapely.intersects(swapped, footprint(grid, features.crs)).any()
        advice = " Swapping x and y (longitude and latitude) would fit." if fits else ""
        raise _no_overlap_error(name, tuple(features.total_bounds), features.crs, grid, advice)
    if dropped := len(features) - len(inside):
        note(f"{name}: {dropped:,} of {len(features):,} features lie outside the DEM; dropped.")
    note_ballpark(name, features.crs, grid, note)
    return inside


def _span(name: str, source: Grid, grid: Grid) -> tuple[slice, slice]:
    """Like `cells_over`, but the slices are not clipped to the edges of `source`."""
    west, south, east, north = footprint(grid, source.crs).bounds
    middle = np.array(source.positions((west + east) / 2, (south + north) / 2)) + 0.5
    reach = np.abs([(north - south) / source.transform.e, (east - west) / source.transform.a]) / 2
    if not ((middle + reach >= 0) & (middle - reach <= source.shape)).all():
        raise _no_overlap_error(name, source.bounds, source.crs, grid)
    rows, columns = (
        slice(int(centre - half) - MARGIN, int(centre + half) + MARGIN)
        for centre, half in zip(middle, reach, strict=True)
    )
    return rows, columns


def _straddles_seam(source: Grid, columns: slice) -> bool:
    """Whether these columns run off one side of a global grid and onto the other."""
    period = round(source.turn / abs(source.transform.a))
    return bool(period) and (columns.start + period < source.shape[1] or columns.stop > period)


def without_seam(name: str, raster: Raster, grid: Grid) -> tuple[Grid, Array]:
    """Return a raster's grid and values, with longitudes that run unbroken across `grid`."""
    source, values = Grid.of(raster), raster.to_numpy()
    _, columns = _span(name, source, grid)
    if not source.turn:
        return source, values
    if _straddles_seam(source, columns):
        places = np.arange(columns.start, columns.stop) % round(source.turn / source.transform.a)
        values = values.take(places, axis=1, mode="clip")
        values = np.where(places < source.shape[1], values, np.float32(np.nan))
        source = source.part(slice(0, source.shape[0]), columns)
    middle = footprint(grid, source.crs).centroid.x
    shift = Affine.translation(middle - source.wrapped(middle), 0)
    return Grid(source.crs, shift @ source.transform, source.shape), values


def _no_overlap_error(
    name: str, bounds: Bounds, crs: CRS, grid: Grid, advice: str = ""
) -> InputError:
    def extent(west: float, south: float, east: float, north: float) -> str:
        return f"x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g}"

    dem = transform_bounds(grid.crs, crs, *grid.bounds)
    return InputError(
        name,
        f"it does not overlap the DEM. In its own coordinates it spans {extent(*bounds)}, and "
        f"the DEM {extent(*dem)}.{advice or ' Check that both have the right CRS.'}",
    )
