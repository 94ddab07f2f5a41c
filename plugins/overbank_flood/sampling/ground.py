"""Positions in ground metres, for distances between samples."""

import numpy as np
import pyproj
import shapely
from affine import Affine
from rasterio.crs import CRS

from overbank.api import Array, Features
from overbank.api.grid import Grid


def positions_of(features: Features) -> Array:
    """East and north of each feature's centre."""
    shapes = features.geometry.to_numpy()
    points = shapely.get_coordinates(shapes)
    if len(points) != len(shapes):
        points = shapely.get_coordinates(shapely.centroid(shapes))
    return ground_positions(points, features.crs, np.median(points, axis=0))


def ground_positions(points: Array, crs: pyproj.CRS, middle: Array) -> Array:
    """Coordinates on a plane that is true to scale around `middle`."""
    x, y = middle
    if not crs.is_geographic:
        unit = crs.axis_info[0].unit_conversion_factor
        one_cell = Grid(CRS.from_user_input(crs), Affine(1, 0, x, 0, -1, y), (1, 1))
        if np.allclose(one_cell.cell_size, unit):
            return np.asarray(points * unit)
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    longitude, latitude = to_degrees.transform(x, y)
    plane = pyproj.Proj(proj="laea", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    return np.column_stack(plane(*to_degrees.transform(*points.T)))
