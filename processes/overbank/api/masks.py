"""Which cells of a grid a raster or a set of features marks."""

import numpy as np
import shapely
import xarray as xr
from rasterio.features import rasterize
from scipy import ndimage

from overbank.core.align import is_finer, locate, resample
from overbank.core.context import Note
from overbank.core.errors import InputError
from overbank.core.grid import Grid
from overbank.core.reprojection import note_ballpark
from overbank.core.types import Array, Features, Raster


def mask(name: str, source: Raster | Features, grid: Grid, note: Note) -> Array:
    """Return the cells that the input `name` marks, and refuse it if it marks none.

    A cell with no data counts as unmarked.
    """
    if not isinstance(source, xr.DataArray):
        marked = touched(locate(name, source, grid, note), grid)
    else:
        marked = _marked(name, source.to_numpy())
        if Grid.of(source) != grid:
            note_ballpark(name, Grid.of(source).crs, grid, note)
            marked = _resampled(name, source.copy(data=marked.astype(np.float32)), grid) == 1
    if not marked.any():
        raise InputError(name, "it marks no cell of the DEM's grid")
    return marked


def marks(name: str, source: Raster | Features, grid: Grid, note: Note) -> Array:
    """Return 1 where the input marks a cell, 0 where it does not, and NaN where it has no data."""
    if isinstance(source, xr.DataArray):
        note_ballpark(name, Grid.of(source).crs, grid, note)
        values = source.to_numpy()
        ones = _marked(name, values) + values * np.float32(0)
        return _resampled(name, source.copy(data=ones), grid)
    return touched(locate(name, source, grid, note), grid).astype(np.float32)


def touched(features: Features, grid: Grid) -> Array:
    """Return the cells that features cover.

    A polygon covers the cells whose centres it holds. A point, a line or a thin polygon covers
    every cell that it touches.
    """
    parts = shapely.get_parts(shapely.get_parts(features.geometry.to_numpy()))
    width = 2 * shapely.area(parts) / np.maximum(shapely.length(parts), 1e-30)
    thin = width < min(grid.transform.a, -grid.transform.e) / 2
    cells = np.zeros(grid.shape, np.uint8)
    for shapes, all_touched in ((parts[~thin], False), (parts[thin], True)):
        if len(shapes):
            rasterize(shapes, out=cells, transform=grid.transform, all_touched=all_touched)
    # A compact polygon of about a cell can still slip between the centres.
    anchors = shapely.get_coordinates(shapely.point_on_surface(parts[~thin]))
    rows, columns = np.rint(grid.positions(*anchors.T)).astype(int)
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    for row, column in zip(rows[inside], columns[inside], strict=True):
        if not cells[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].any():
            cells[row, column] = 1
    return cells.view(bool)


def _marked(name: str, values: Array) -> Array:
    """Read a raster as yes and no. Any single positive value may mean yes, as 255 often does."""
    mark = np.fmax.reduce(values, axis=None)
    marked: Array = values == (mark if mark > 0 else 1)
    # Count in chunks that are small enough to stay in the processor's cache.
    parts = np.array_split(values.ravel(), values.size // 2**16 + 1)
    if sum(np.count_nonzero(np.abs(part) > 0) for part in parts) != np.count_nonzero(marked):
        found = ", ".join(f"{value:g}" for value in np.unique(values[~np.isnan(values)])[:6])
        raise InputError(
            name,
            f"a raster here must hold 1 for yes and 0 for no, and this one's values start "
            f"{found}. Reclassify it, or tag its no-data value.",
        )
    return marked


def _resampled(name: str, ones: Raster, grid: Grid) -> Array:
    if not is_finer(Grid.of(ones), grid):
        return resample(name, ones, grid, "categorical")
    share = resample(name, ones, grid, "continuous")
    mostly = share >= 0.5
    # A feature thinner than our cells covers half of none of them, but must not vanish.
    thin = (share > 0.05) & ~ndimage.maximum_filter(mostly, size=3)
    return np.where(np.isnan(share), share, mostly | thin)
