import numpy as np
import pytest

from overbank.api import InputError
from overbank_flood import factors
from overbank_flood.terrain import wetness
from tests.support import raster, read_tif, shared

ARC_SECOND = 1 / 3600
SHAPES = ["slope", "aspect", "curvature", "plan_curvature", "profile_curvature", "tpi", "tri"]


def derive(dem, *names, **inputs):
    stack = factors(dem, names=list(names), **inputs).factors
    return [stack[name].to_numpy() for name in names]


def at_60_north(heights):
    return raster(heights, ARC_SECOND, "EPSG:4326", west=10, north=60 + 2.5 * ARC_SECOND)


def test_degrees_are_not_taken_for_metres():
    rows, columns = np.indices((5, 5))
    slope, aspect = derive(at_60_north(columns), "slope", "aspect")
    np.testing.assert_allclose(slope, 3.691, atol=1e-3)
    np.testing.assert_allclose(aspect, 270, atol=1e-3)
    np.testing.assert_allclose(derive(at_60_north(rows), "slope")[0], 1.851, atol=1e-3)


def test_web_mercator_is_measured_on_the_ground():
    # At 60°N a 100 m cell of Web Mercator is 50.1 m wide.
    dem = raster(np.indices((3, 3))[1] * 50.1, 100, "EPSG:3857", west=0, north=8_399_888)
    np.testing.assert_allclose(derive(dem, "slope")[0], 45, atol=0.05)


def test_a_plane_has_its_slope_up_to_edges_coasts_and_oblong_cells():
    rows, columns = np.indices((6, 7))
    heights = np.float32(3 * columns + 8 * rows)
    heights[2, 3] = np.nan
    slope, curvature = derive(raster(heights, (10, 20)), "slope", "curvature")
    known = ~np.isnan(heights)
    np.testing.assert_allclose(slope[known], np.degrees(np.arctan(0.5)), rtol=1e-6)
    assert (curvature[known] == 0).all()
    assert np.isnan(slope[2, 3])


def test_level_ground_has_no_noise():
    slope, aspect, *rest = derive(raster(np.full((9, 9), 3000.1)), *SHAPES, "roughness_150m")
    assert (aspect == -1).all()
    assert all((layer == 0).all() for layer in (slope, *rest))


def test_a_window_worked_by_hand():
    # With 10 m cells: D = 0.01, E = 0.005, F = 0.0025, G = 0.2, H = 0.15.
    dem = raster([[7, 7, 10], [4, 5, 8], [3, 4, 5]], 10)
    found = [layer[1, 1] for layer in derive(dem, *SHAPES[2:])]
    assert found == pytest.approx([-3, -1.12, 1.88, -1, np.sqrt(48)], abs=1e-5)


def test_aspect_classes_run_clockwise_from_north():
    rows, columns = np.indices((3, 3))
    for code, bearing in enumerate(np.radians(np.arange(0, 360, 45) - 20), start=1):
        heights = rows * np.cos(bearing) - columns * np.sin(bearing)
        assert derive(raster(heights), "aspect_class")[0][1, 1] == code


def test_wetness_indices_by_hand():
    area, tangent = np.float32([180, 180, 30]), np.tan(np.radians(np.float32([10, 0, 45])))
    assert wetness.twi(area, tangent) == pytest.approx([6.928, 12.101, 3.401], abs=1e-3)
    ramp = raster(np.tile(-30.0 * np.arange(8), (3, 1)))
    twi, spi, sti = (layer[1] for layer in derive(ramp, "twi", "spi", "sti"))
    assert (twi[0], twi[5], spi[5]) == pytest.approx([3.401, np.log(180), np.log(180)], abs=1e-3)
    assert sti[5] == pytest.approx((180 / 22.13) ** 0.6 * (0.5**0.5 / 0.0896) ** 1.3, rel=1e-5)


def test_slope_aspect_and_curvature_match_gdal_and_richdem():
    folder = shared("dems/rio_terrain")
    slope, aspect, curvature = derive(folder / "dem_100m.tif", "slope", "aspect", "curvature")
    inner = np.s_[1:-1, 1:-1]
    for ours, name, tolerance in (
        (slope, "gdal_slope_degrees", 1e-3),
        (slope, "richdem_slope_degrees", 1e-3),
        (aspect, "gdal_aspect_azim", 0.02),
        (curvature, "richdem_curvature_total", 1e-5),
    ):
        theirs = read_tif(folder / f"ref_{name}_100m.tif")[inner]
        assert np.isfinite(theirs).mean() > 0.95
        assert np.nanmax(np.abs(ours[inner] - theirs)) < tolerance, name


@pytest.mark.parametrize("name", ["houston_lidar_ft.tif", "muncy_dem_ft.tif"])
def test_feet_give_the_same_as_the_same_land_in_metres(name):
    path = shared("dems/feet") / name
    with pytest.raises(InputError, match=r"z_unit: .*US survey foot"):
        derive(path, "slope")
    in_feet = factors(path, names=["elevation", "slope", "hand"], z_unit="US feet").factors
    np.testing.assert_allclose(in_feet["elevation"], read_tif(path) * 1200 / 3937, rtol=1e-6)
    cell = in_feet.rio.resolution()[0] * 1200 / 3937
    slope, hand = derive(raster(in_feet["elevation"], cell), "slope", "hand")
    np.testing.assert_allclose(in_feet["slope"], slope, atol=1e-3)
    assert np.nanmean(np.abs(in_feet["hand"] - hand) < 1e-3) > 0.999


def test_a_stated_height_unit_is_honoured():
    assert derive(raster([100], units="feet"), "elevation")[0] == pytest.approx(30.48)


def test_degrees_tagged_as_metres_are_refused():
    with pytest.raises(InputError, match=r"dem: .*make no sense in its CRS.*#crs="):
        derive(raster(np.ones((3, 3)), ARC_SECOND, west=10, north=50), "slope")
