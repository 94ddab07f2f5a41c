"""A raster's part as a picture, in its own colours."""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from PIL import Image
from rasterio.crs import CRS
from rasterio.transform import from_bounds
from rasterio.warp import Resampling, reproject, transform_bounds
from scipy import ndimage

from overbank.api import Array
from overbank.api.grid import Bounds, Grid
from overbank.server.collections.results import Placed


def picture(result: Placed, layer: str, bounds: Bounds, crs: CRS, width: int, height: int) -> bytes:
    """A PNG. A raster whose `role` is overlay is drawn as the outline of its marked cells."""
    path, role = result.file(layer), result.about.layers[layer].get("role")
    pixels = Grid(crs, from_bounds(*bounds, width, height), (height, width))
    (west, south, east, north), rows, overviews = _extent(path, crs)
    beside = west <= east and (bounds[2] <= west or bounds[0] >= east)
    if beside or bounds[3] <= south or bounds[1] >= north:
        values = np.full(pixels.shape, np.nan)
    elif role == "overlay":
        values = _outline(path, pixels)
    else:
        cells_per_pixel = -pixels.transform.e * rows / (north - south)
        level = sum(factor <= cells_per_pixel for factor in overviews) - 1
        # Cells are shown as the squares they are; only a backdrop is smoothed.
        method = Resampling.bilinear if role == "backdrop" else Resampling.nearest
        values = _warped(path, pixels, method, level)
    png = io.BytesIO()
    Image.fromarray(result.legend(layer).paint(values)).save(png, "png", compress_level=2)
    return png.getvalue()


@lru_cache(maxsize=256)
def _extent(path: Path, crs: CRS) -> tuple[Bounds, int, list[int]]:
    """A file's bounds in a CRS, its rows, and how much each of its overviews shrinks it."""
    with rasterio.open(path) as file:
        return transform_bounds(file.crs, crs, *file.bounds), file.height, file.overviews(1)


def _outline(path: Path, pixels: Grid) -> Array:
    """From every cell and not from an overview, so that a lone one shows at any scale."""
    height, width = pixels.shape
    framed = Grid(
        pixels.crs, pixels.transform @ Affine.translation(-1, -1), (height + 2, width + 2)
    )
    marked = _warped(path, framed, Resampling.max, -1) > 0
    return np.where(ndimage.binary_dilation(marked) & ~marked, 1, np.nan)[1:-1, 1:-1]


def _warped(path: Path, pixels: Grid, method: Resampling, overview: int) -> Array:
    values = np.full(pixels.shape, np.nan, np.float32)
    place = {"dst_crs": pixels.crs, "dst_transform": pixels.transform, "dst_nodata": np.nan}
    with rasterio.open(path, overview_level=overview) as file:
        reproject(rasterio.band(file, 1), values, resampling=method, **place)
    return values
