"""Where on Earth a value is."""

from typing import Any

import numpy as np
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds

from overbank.api.grid import Bounds, Grid
from overbank.api.types import FEATURES, RASTER, STACK, DataType


def bounds_in_degrees(value: Any, data_type: DataType) -> Bounds | None:
    """None for what has no place, or is on a local grid."""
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
    return found if np.isfinite(found).all() else None
