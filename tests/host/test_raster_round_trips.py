"""One raster of codes, in every format, data type and kind of CRS, comes out as it went in."""

import zipfile
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import rioxarray
from affine import Affine

from overbank_flood import exposure, factors
from tests.support import in_tiles, raster, read_tif, write_tif

SHAPE = 20, 24
ROTATED = pyproj.CRS.from_cf(
    {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_latitude": 39.25,
        "grid_north_pole_longitude": -162,
    }
)
# Each CRS, with a cell's size and the grid's west and north in it.
PLACES = {
    "utm": (pyproj.CRS(32630), 30, 500_000, 5_600_000),
    "degrees": (pyproj.CRS(4326), 2**-11, -3, 50),
    "feet": (pyproj.CRS(2263), 100, 1_000_000, 200_000),
    "3d": (pyproj.CRS(32630).to_3d(), 30, 500_000, 5_600_000),
    "equal_earth": (pyproj.CRS("+proj=eqearth +lon_0=10"), 30, 0, 5_600_000),
    "rotated_pole": (ROTATED, 2**-11, -3, 1),
}
# The first code of each size, and the types that can hold it.
SIZES = {
    11: ("uint8", "int16", "float32"),
    40_001: ("uint16", "int32", "float32"),
    2_494_701: ("int32", "float32", "float64"),
    2**24 - 1: ("int32", "uint32", "float64"),
    360_610_001: ("int32", "int64", "float64"),
    4_000_000_001: ("uint32", "int64", "float64"),
    360_610_001_001_001: ("int64", "uint64", "float64"),
}


def geotiff(path, values, crs, transform):
    return write_tif(path.with_suffix(".tif"), values, crs=crs, transform=transform, nodata=0)


def cog(path, *layer):
    target = path.with_suffix(".cog.tif")
    rasterio.shutil.copy(geotiff(path, *layer), target, driver="COG")
    return target


def zipped(path, *layer):
    geotiff(path, *layer)
    with zipfile.ZipFile(target := path.with_suffix(".zip"), "w") as archive:
        for file in path.parent.glob(f"{path.name}.tif*"):
            archive.write(file, file.name)
    return target


def ascii_grid(path, values, crs, transform):
    south = transform.f + transform.e * len(values)
    header = (
        f"ncols {SHAPE[1]}\nnrows {SHAPE[0]}\nxllcorner {transform.c}\nyllcorner {south}\n"
        f"cellsize {transform.a}\nNODATA_value 0"
    )
    form = "%.1f" if values.dtype.kind == "f" else "%d"
    np.savetxt(target := path.with_suffix(".asc"), values, form, header=header, comments="")
    return f"{target}#crs={crs.to_wkt()}"


def in_memory(path, *layer):
    with rioxarray.open_rasterio(geotiff(path, *layer)) as opened:
        return opened.load()


def netcdf(path, *layer):
    in_memory(path, *layer).rename("v").to_netcdf(path.with_suffix(".nc"), engine="h5netcdf")
    return path.with_suffix(".nc")


def south_up_zarr(path, *layer):
    flipped = in_memory(path, *layer)[:, ::-1].rename("v")
    flipped.to_zarr(path.with_suffix(".zarr"), consolidated=False)
    return path.with_suffix(".zarr")


FORMATS = geotiff, cog, zipped, ascii_grid, in_memory, netcdf, south_up_zarr


@pytest.mark.parametrize("seed", range(len(FORMATS) * len(PLACES)))
def test_totals_codes_and_crs_survive(tmp_path, seed):
    """Every format meets every CRS, and six of the sizes."""
    generator = np.random.default_rng(seed)
    place, kind = divmod(seed, len(FORMATS))
    save, (crs, cell, west, north) = FORMATS[kind], list(PLACES.values())[place]
    first = list(SIZES)[(place + kind) % len(SIZES)]
    dtype, transform = generator.choice(SIZES[first]), Affine(cell, 0, west, 0, -cell, north)
    codes = (first + generator.integers(4, size=SHAPE)) * (generator.random(SHAPE) > 0.1)
    people, classes = generator.integers(4, size=SHAPE), generator.integers(1, 3, size=SHAPE)
    given, counted = (
        save(tmp_path / name, values.astype(dtype), crs, transform)
        for name, values in (("codes", codes), ("people", people))
    )
    heights = generator.random(SHAPE, np.float32) + 100
    dem = write_tif(tmp_path / "dem.tif", heights, crs=crs, transform=transform, nodata=-1)

    with in_tiles(16) if generator.random() < 0.5 else nullcontext():
        rated = raster(classes, cell, crs, west, north)
        table = exposure(rated, zones=given, layers={"people": counted, "kind": given}).table
        factors(dem, names=["elevation"], layers={"soil": given}, z_unit="m").save(tmp_path / "out")

    keys = list(zip(codes[codes > 0].tolist(), classes[codes > 0].tolist(), strict=True))
    totals = Counter()
    for key, count in zip(keys, people[codes > 0], strict=True):
        totals[key] += count
    assert table.set_index(["zone", "class"])["people"].to_dict() == totals
    for code in range(first, first + 4):
        own = table["area_km2"] * (table["zone"] == code)
        assert table[f"kind_{code}_km2"].tolist() == pytest.approx(own.tolist())
    written = tmp_path / "out" / "factors" / "soil.tif"
    np.testing.assert_array_equal(read_tif(written), np.where(codes, codes, np.nan))
    assert sorted(path.name for path in written.parent.iterdir()) == ["elevation.tif", "soil.tif"]
    with rasterio.open(written) as file:
        assert crs.equals(file.crs, ignore_axis_order=True)
        assert file.transform == transform


def test_an_srtm_tile_of_codes(tmp_path):
    codes = np.full((1201, 1201), 31001, ">i2")
    codes[600:] = 31002
    codes.tofile(path := tmp_path / "N50W003.hgt")
    classes = raster(np.ones((2, 2)), 0.25, 4326, -2.75, 50.75)
    assert exposure(classes, zones=path).table["zone"].tolist() == [31001, 31002]
