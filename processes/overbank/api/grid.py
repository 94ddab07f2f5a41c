"""A grid as one value: where its cells are, and how large they are on the ground."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyproj
import rioxarray  # noqa: F401 - gives rasters their `.rio`
import xarray as xr
from affine import Affine
from rasterio.crs import CRS
from rasterio.transform import array_bounds

from overbank.api.types import Array, Kind, Raster, Stack

NO_CODE = 255
"""No data in a raster of uint8 codes."""

# A projection that stays this close to true scale is taken at its word, as in any GIS.
SCALE_TOLERANCE = 0.005

# Sizes change so smoothly that the rows between these are good to a few parts in a million.
MEASURED_ROWS = 300

type Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Grid:
    """Rows run north to south and columns west to east; `shape` is (rows, columns)."""

    crs: CRS
    transform: Affine
    shape: tuple[int, int]

    @classmethod
    def of(cls, data: Raster | Stack) -> "Grid":
        """The grid of a raster or stack that the host handed over or that `raster` made."""
        mapping = data["spatial_ref"].attrs
        transform = Affine.from_gdal(*map(float, mapping["GeoTransform"].split()))
        return cls(CRS.from_wkt(mapping["crs_wkt"]), transform, (data.sizes["y"], data.sizes["x"]))

    def raster(
        self, values: Array, *, units: str = "", kind: Kind = "continuous", **attributes: Any
    ) -> Raster:
        """Place values on this grid: floats with NaN for no data, or uint8 with `NO_CODE`."""
        fill = {"_FillValue": NO_CODE} if values.dtype == np.uint8 else {}
        attributes = {"units": units, "kind": kind, **fill, **attributes}
        raster = xr.DataArray(xr.Variable(("y", "x"), values, attributes), self.coordinates)
        raster.encoding["grid_mapping"] = "spatial_ref"
        return raster

    @cached_property
    def coordinates(self) -> xr.Coordinates:
        """Cell centres and the CF grid mapping."""
        x, _ = self.centres(0, np.arange(self.shape[1]))
        _, y = self.centres(np.arange(self.shape[0]), 0)
        wkt = self.crs.to_wkt()
        mapping = {
            "crs_wkt": wkt,
            "spatial_ref": wkt,
            "GeoTransform": " ".join(repr(float(term)) for term in self.transform.to_gdal()),
        }
        return xr.Coordinates(
            {
                "y": ("y", y, {"axis": "Y"}),
                "x": ("x", x, {"axis": "X"}),
                "spatial_ref": ((), 0, mapping),
            }
        )

    @property
    def bounds(self) -> Bounds:
        """West, south, east and north, in the grid's own units."""
        west, south, east, north = array_bounds(*self.shape, self.transform)
        return west, south, east, north

    def centres(self, rows: Array | float, columns: Array | float) -> tuple[Array, Array]:
        """The x and y of cell centres."""
        return (
            self.transform.c + self.transform.a * (np.asarray(columns) + 0.5),
            self.transform.f + self.transform.e * (np.asarray(rows) + 0.5),
        )

    def positions(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Fractional rows and columns; whole numbers are cell centres."""
        return (
            (y - self.transform.f) / self.transform.e - 0.5,
            (x - self.transform.c) / self.transform.a - 0.5,
        )

    @cached_property
    def cell_size(self) -> tuple[Array, Array]:
        """Each row's cell width and height in ground metres, whatever the grid's units."""
        crs = pyproj.CRS(self.crs)
        unit = crs.axis_info[0].unit_conversion_factor
        width = np.full(self.shape[0], self.transform.a * unit)
        height = np.full(self.shape[0], -self.transform.e * unit)
        if crs.geodetic_crs is None:
            return width, height
        measured = self._measure(crs)
        distorted = np.abs(measured / (width, height) - 1).max() > SCALE_TOLERANCE
        return (measured[0], measured[1]) if crs.is_geographic or distorted else (width, height)

    @property
    def cell_area(self) -> Array:
        """Each row's cell area in km²."""
        width, height = self.cell_size
        return np.asarray(width * height / 1e6)

    def area(self, mask: Array) -> float:
        """The area of a mask in km²."""
        return float(np.count_nonzero(mask, axis=1) @ self.cell_area)

    def _measure(self, crs: pyproj.CRS) -> Array:
        """Geodesic widths and heights of the cells down the middle of the grid."""
        geodetic: Any = crs.geodetic_crs
        to_angles = pyproj.Transformer.from_crs(crs, geodetic, always_xy=True)
        degrees = np.degrees(geodetic.axis_info[0].unit_conversion_factor)
        rows = np.linspace(0, self.shape[0] - 1, min(self.shape[0], MEASURED_ROWS))
        middle = np.full(len(rows), self.shape[1] // 2)

        def at(south: float, east: float) -> Array:
            x, y = to_angles.transform(*self.centres(rows + south, middle + east))
            return np.array([x * degrees, np.clip(y * degrees, -90, 90)])

        between = geodetic.get_geod().inv
        width = between(*at(0, -0.5), *at(0, 0.5))[2]
        height = between(*at(-0.5, 0), *at(0.5, 0))[2]
        return np.array(
            [np.interp(np.arange(self.shape[0]), rows, each) for each in (width, height)]
        )
