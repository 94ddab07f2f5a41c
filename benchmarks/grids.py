"""The DEMs that are timed, in memory."""

from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from overbank.api import Array, Raster
from overbank.api.grid import Grid
from overbank_flood import factors


def in_metres(heights: Array, cell: float = 50) -> Raster:
    transform = Affine(cell, 0, 200_000, 0, -cell, 900_000)
    grid = Grid(CRS.from_epsg(27700), transform, heights.shape)
    return grid.raster(np.ascontiguousarray(heights, np.float32), units="m")


def read(path: Path, *, find_sea: bool = True) -> Raster:
    """The heights in metres. Any sea that is found is left blank."""
    return factors(path, names=["elevation"], find_sea=find_sea).factors["elevation"]


def dems(data: Path) -> dict[str, Raster]:
    england = read(data / "gauges_uk/dem.tif", find_sea=False)
    return {
        "California": read(data / "dems/california.tif", find_sea=False),
        "England": england,
        # A simulated plain: England at a thirtieth of its relief, in whole metres.
        "Plain": in_metres(np.round(england.to_numpy() / 30) + 100),
    }
