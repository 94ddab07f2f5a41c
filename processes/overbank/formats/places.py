"""The extent of a raster or of features in longitude and latitude."""

from math import ceil, floor
from typing import Any

import numpy as np
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds

from overbank.core.grid import Bounds, Grid
from overbank.core.types import FEATURES, RASTER, STACK, DataType


def bounds_in_degrees(value: Any, data_type: DataType) -> Bounds | None:
    """Return west, south, east and north, or None for data with no position on the Earth.

    Longitudes run from -180 to 180, so west is greater than east across the antimeridian.
    """
    if data_type in (RASTER, STACK):
        crs, bounds = (grid := Grid.of(value)).crs, grid.bounds
    elif data_type == FEATURES and value.crs:
        crs, bounds = value.crs, value.total_bounds
    else:
        return None
    if not (crs.is_geographic or crs.is_projected):
        return None
    try:
        found: Bounds = transform_bounds(crs, "EPSG:4326", *bounds)
    except RasterioError:
        return None
    if not np.isfinite(found).all():
        return None
    west, south, east, north = found
    if east - west >= 360:
        return -180, south, 180, north
    west, east = west - 360 * floor((west + 180) / 360), east - 360 * ceil((east - 180) / 360)
    return west, south, east, north
