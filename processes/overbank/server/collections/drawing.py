"""A raster's part as a picture, in its own colours."""

import io
from typing import Any

import numpy as np
from PIL import Image
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.transform import from_bounds
from rasterio.warp import transform_bounds
from rio_tiler.io import Reader
from scipy import ndimage

from overbank.api import Array
from overbank.api.grid import Bounds
from overbank.server.collections.results import Placed


def picture(result: Placed, layer: str, bounds: Bounds, crs: CRS, width: int, height: int) -> bytes:
    """A PNG. A raster whose `role` is overlay is drawn as the outline of its marked cells."""
    path, legend = result.file(layer), result.legend(layer)
    role = result.about.layers[layer].get("role")
    with Reader(str(path)) as reader:
        west, south, east, north = transform_bounds(reader.crs, crs, *reader.bounds)
        beside = west <= east and (bounds[2] <= west or bounds[0] >= east)
        if beside or bounds[3] <= south or bounds[1] >= north:
            values = np.full((height, width), np.nan)
        elif role == "overlay":
            values = _outline(reader, bounds, crs, width, height)
        else:
            # Cells are shown as the squares they are; only a backdrop is smoothed.
            method = "bilinear" if role == "backdrop" else "nearest"
            values = _read(reader, bounds, crs, width, height, reproject_method=method)
    Image.fromarray(legend.paint(values)).save(png := io.BytesIO(), "png", compress_level=2)
    return png.getvalue()


def _outline(reader: Reader, bounds: Bounds, crs: CRS, width: int, height: int) -> Array:
    """From every cell and not from an overview, so that a lone one shows at any scale."""
    margin, pixels = 3, from_bounds(*bounds, width, height)
    wider = (*pixels * (-margin, height + margin), *pixels * (width + margin, -margin))
    size = {"width": width + 2 * margin, "height": height + 2 * margin}
    warp = size | {"transform": from_bounds(*wider, **size), "resampling": Resampling.max}
    marked = _read(reader, wider, crs, **size, vrt_options=warp) > 0
    edge = ndimage.binary_dilation(marked) & ~marked
    return np.where(edge, 1, np.nan)[margin:-margin, margin:-margin]


def _read(reader: Reader, bounds: Any, crs: CRS, width: int, height: int, **options: Any) -> Array:
    part = reader.part(bounds, dst_crs=crs, bounds_crs=crs, width=width, height=height, **options)
    return np.asarray(part.array[0].astype(np.float32).filled(np.nan))
