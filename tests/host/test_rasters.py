import numpy as np
import pytest
import rasterio.shutil
import rioxarray
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from overbank.api import InputError
from overbank.api.grid import Grid
from overbank_flood import factors
from tests.support import NORTH, UTM, WEST, raster, write_tif

HEIGHTS = np.float32([[1, 2, 3], [4, 5, 6]])


def read(dem):
    return factors(dem, names=["elevation"]).factors["elevation"]


@pytest.mark.parametrize(
    ("dtype", "no_data"),
    [
        ("float32", -3.402823e38),
        ("float64", -1.797e308),
        ("int16", -9999),
        ("uint16", 65535),
        ("float32", np.nan),
    ],
)
def test_any_tagged_no_data_reads_the_same(tmp_path, caplog, dtype, no_data):
    values = np.pad(HEIGHTS.astype(dtype), 1, constant_values=no_data)
    found = read(write_tif(tmp_path / "dem.tif", values, nodata=no_data))
    np.testing.assert_array_equal(found, np.pad(HEIGHTS, 1, constant_values=np.nan))
    assert "fill value" not in caplog.text


@pytest.mark.parametrize(
    ("dtype", "fill"), [("float32", -9999), ("int16", -32768), ("uint16", 65535)]
)
def test_an_untagged_fill_value_is_never_a_height(tmp_path, caplog, dtype, fill):
    path = write_tif(tmp_path / "dem.tif", np.array([[fill, 5, fill]], dtype))
    np.testing.assert_array_equal(read(path), [[np.nan, 5, np.nan]])
    assert f"dem: 2 cells hold the fill value {fill}" in caplog.text
    factors(raster([1, 2, 3]), names=[], layers={"rain": path})
    assert "layers (rain): 2 cells hold the fill value" in caplog.text


def test_zero_is_a_height(tmp_path):
    assert read(write_tif(tmp_path / "dem.tif", np.int16([[-2, 0, 0, 3]]))).count() == 4


def test_scale_offset_and_mask_are_honoured(tmp_path):
    path = write_tif(tmp_path / "dem.tif", np.int16([[10, 20, 30]]))
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [0.5], [100]
        file.write_mask(np.uint8([[255, 255, 0]]))
    np.testing.assert_array_equal(read(path), [[105, 110, np.nan]])


def test_a_south_up_file_is_turned(tmp_path):
    south_up = Affine(30, 0, WEST, 0, 30, NORTH - 60)
    found = read(write_tif(tmp_path / "dem.tif", HEIGHTS[::-1], transform=south_up))
    np.testing.assert_array_equal(found, HEIGHTS)
    assert Grid.of(found) == Grid.of(raster(HEIGHTS))


@given(st.sampled_from([1, 2, -1]), st.sampled_from([1, 3, -1]), st.integers(0, 3), st.booleans())
def test_a_sliced_raster_in_memory_is_placed_by_its_coordinates(down, across, start, transposed):
    whole = raster(np.arange(120).reshape(10, 12))
    part = whole[start:][::down, ::across]
    found = read(part.T if transposed else part)
    np.testing.assert_array_equal(found, whole.sel(x=found.x, y=found.y))
    assert found.size == part.size


def test_rioxarray_rasters_are_taken_as_opened_and_left_unchanged(tmp_path):
    path = write_tif(tmp_path / "dem.tif", np.float32([[1, -5, 3], [4, 5, 6]]), nodata=-5)
    for masked in (False, True):
        opened = rioxarray.open_rasterio(path, masked=masked).load()
        before = opened.copy(deep=True)
        found = read(opened)
        np.testing.assert_array_equal(found, read(path))
        assert opened.identical(before)
        assert (found.rio.crs, found.rio.transform()) == (opened.rio.crs, opened.rio.transform())


def test_options_settle_a_missing_crs_and_a_choice_of_band(tmp_path):
    path = write_tif(tmp_path / "two.tif", np.stack([HEIGHTS, HEIGHTS + 10]), crs=None)
    with pytest.raises(InputError, match=r"2 bands.*two\.tif#band=1"):
        read(path)
    assert read(f"{path}#band=2&crs={UTM}")[0, 0] == 11


def test_a_grid_too_large_for_memory_is_refused_from_its_header(tmp_path):
    profile = {"width": 100_000, "height": 100_000, "count": 1, "dtype": "float32", "crs": UTM}
    transform = Affine(30, 0, WEST, 0, -30, NORTH)
    path = tmp_path / "huge.tif"
    rasterio.open(path, "w", transform=transform, tiled=True, sparse_ok=True, **profile).close()
    with pytest.raises(InputError, match=r"dem: 100,000 x 100,000 cells need about 250\.0 GB"):
        read(path)
    # As a layer, only the part over the DEM is read.
    layer = factors(raster(HEIGHTS), names=[], layers={"rain": path}).factors["rain"]
    assert layer.count() == 6


def test_a_file_cannot_point_at_another(tmp_path):
    secret = write_tif(tmp_path / "secret.tif", HEIGHTS)
    rasterio.shutil.copy(secret, tmp_path / "pointer.tif", driver="VRT")
    with pytest.raises(InputError, match="cannot be read as a raster"):
        read(tmp_path / "pointer.tif")


def test_tiles_are_joined_and_must_share_a_grid():
    left, right = raster(HEIGHTS[:, :2]), raster(HEIGHTS[1:, 1:], west=WEST + 30, north=NORTH - 30)
    joined = read([right, left])
    np.testing.assert_array_equal(joined, [[1, 2, np.nan], [4, 5, 6]])
    assert Grid.of(joined) == Grid.of(raster(HEIGHTS))
    with pytest.raises(InputError, match="dem: its tiles differ"):
        read([left, raster(HEIGHTS, west=WEST + 45)])
