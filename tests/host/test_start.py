"""What a small job does not wait for."""

import subprocess
import sys

GRID = """
import sys, numpy as np, affine, rasterio
from overbank.api.grid import Grid
grid = Grid(rasterio.CRS.from_epsg(27700), affine.Affine(10, 0, 0, 0, -10, 0), (2, 2))
"""
USES = """
raster = grid.raster(np.zeros((2, 2)))
assert raster.rio.crs.to_epsg() == raster.to_dataset(name="a").rio.crs.to_epsg() == 27700
"""


def test_rasters_have_rio_though_rioxarray_is_imported_only_for_it():
    code = GRID + "assert 'rioxarray' not in sys.modules" + USES
    command = [sys.executable, "-W", "error::Warning:rioxarray", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
