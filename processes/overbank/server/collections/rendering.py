"""Rendering part of a raster as a PNG, in the raster's own colours."""

import io
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import rasterio
from affine import Affine
from PIL import Image
from rasterio.crs import CRS
from rasterio.transform import from_bounds
from rasterio.warp import Resampling, reproject
from scipy import ndimage

from overbank.core.grid import Bounds, Grid
from overbank.core.legend import Legend
from overbank.core.types import Array
from overbank.server.collections import boxes
from overbank.server.collections.data import CollectionData

PIXELS_AT_ONCE = 2**17


class Picture(NamedTuple):
    """A COG, and how it is drawn. Of an overlay, only the outline of its marked cells is."""

    path: Path
    legend: Legend
    role: str | None
    is_large: bool = False

    @classmethod
    def of(cls, result: CollectionData, layer: str) -> Self:
        role = result.about.layers[layer].get("role")
        return cls(result.file(layer), result.legend(layer), role, result.about.tiled)


def render_png(picture: Picture, bounds: Bounds, crs: CRS, width: int, height: int) -> bytes:
    path, legend, role, is_large = picture
    extent, rows, overviews = _extent(path, crs)
    # Use the raster's convention for longitudes, since GDAL does not wrap between grids in degrees.
    near = [each for each in boxes.copies(bounds, crs) if boxes.intersection([each, extent])]
    values = np.full((height, width), np.nan, np.float64 if legend.classed else np.float32)
    for box in near:
        pixels = Grid(crs, from_bounds(*box, width, height), (height, width))
        cells_per_pixel = -pixels.transform.e * rows / (extent[3] - extent[1])
        level = sum(factor <= cells_per_pixel for factor in overviews) - 1
        if role == "overlay":
            values[_outline(path, pixels, max(level - 2, -1) if is_large else -1)] = 1
            continue
        # Cells are shown as the squares they are; only a backdrop is smoothed.
        method = Resampling.bilinear if role == "backdrop" else Resampling.nearest
        _warp(path, values, pixels, method, level)
    png = io.BytesIO()
    _painted(values, legend).save(png, "png", compress_level=2)
    return png.getvalue()


def _painted(values: Array, legend: Legend) -> Image.Image:
    """Colour the values a strip at a time, since painting takes about 100 bytes a pixel."""
    colours = np.empty((*values.shape, 4), np.uint8)
    for top in range(0, len(values), rows := PIXELS_AT_ONCE // values.shape[1]):
        colours[top : top + rows] = legend.paint(values[top : top + rows])
    return Image.fromarray(colours)


@lru_cache(maxsize=256)
def _extent(path: Path, crs: CRS) -> tuple[Bounds, int, list[int]]:
    """A file's bounds in a CRS, its rows, and how much each of its overviews shrinks it."""
    with rasterio.open(path) as file:
        extent = boxes.reprojected(tuple(file.bounds), file.crs, crs)
        west, south, east, north = extent
        # Across the antimeridian, a raster lies at both edges of a projected map of the world.
        extent = extent if west <= east else (-np.inf, south, np.inf, north)
        return extent, file.height, file.overviews(1)


def _outline(path: Path, pixels: Grid, overview: int) -> Array:
    """Find the outline in cells finer than the pixels, so that one marked cell always shows."""
    height, width = pixels.shape
    framed = Grid(
        pixels.crs, pixels.transform @ Affine.translation(-1, -1), (height + 2, width + 2)
    )
    _warp(path, values := np.zeros(framed.shape, np.float32), framed, Resampling.max, overview)
    marked = values > 0
    return np.asarray(ndimage.binary_dilation(marked) & ~marked)[1:-1, 1:-1]


def _warp(path: Path, values: Array, pixels: Grid, method: Resampling, overview: int) -> None:
    """Reproject a file into `values`, leaving them unchanged where the file has no data."""
    place = {"dst_crs": pixels.crs, "dst_transform": pixels.transform, "dst_nodata": np.nan}
    with rasterio.open(path, overview_level=overview) as file:
        band = rasterio.band(file, 1)
        reproject(band, values, resampling=method, init_dest_nodata=False, **place)
