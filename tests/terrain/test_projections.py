"""Shapes and layers land where they belong, whatever the CRS and however longitudes are counted."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
import xarray as xr

from overbank.api import InputError
from overbank.api.grid import Grid
from overbank.api.masks import mask
from overbank.core.types import RASTER
from overbank.formats.places import bounds_in_degrees
from overbank_flood import factors, gauge_features
from tests.support import features, raster, write_tif

ROW, COLUMN = np.indices((60, 80))
HEIGHTS = 100 + 0.3 * (60 - ROW) + np.abs(COLUMN - 40)
VALLEY = raster(HEIGHTS, crs=32630, west=500_000, north=5_600_000)


def in_degrees(west, north=-17):
    return raster(np.full((10, 100), 5), 0.001, 4326, west, north)


def marked(dem, *shapes, crs=4326):
    return mask("area", features(*shapes, crs=crs), Grid.of(dem), print)


def around(longitude, latitude, crs, values):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(longitude, latitude)
    return raster(values, 100, crs, x, y)


@pytest.mark.parametrize("width", [1, 2, 4, 6, 100, 340])
def test_the_edge_of_a_box_in_degrees_follows_its_parallel(width):
    box = shapely.box(-2.98 - width / 2, 50.54, -2.98 + width / 2, 55)
    assert marked(VALLEY, box).sum() == 3520


@pytest.mark.parametrize(
    ("box", "crs"),
    [
        ((-180, -90, 180, 90), 4326),
        ((-179.9, -89, 179.9, 89), 4326),
        ((0, -90, 360, 90), 4326),
        ((-180, 45, 180, 55), 4326),
        ((-2e7, -2e7, 2e7, 2e7), 3857),
    ],
)
def test_a_box_round_the_earth_covers_everything(box, crs):
    assert marked(VALLEY, shapely.box(*box), crs=crs).all()


def test_distance_is_to_a_long_line_as_it_was_drawn():
    parallel = features(shapely.LineString([(-6, 50.54), (0, 50.54)]), crs=4326)
    found = factors(VALLEY, names=[], distances={"road": parallel}).factors["road_distance"]
    assert found[0].values == pytest.approx(np.full(80, 1300), abs=30)


@pytest.mark.parametrize("west", [179.95, -180.05])
def test_shapes_either_side_of_the_antimeridian(west):
    dem, south, north = in_degrees(west), -17.1, -16.9
    points = shapely.points([179.9705, -179.9705, 180.0405], -17.0055)
    assert np.flatnonzero(marked(dem, *points)[5]).tolist() == [20, 79, 90]
    halves = shapely.box(179.98, south, 180, north), shapely.box(-180, south, -179.97, north)
    whole = [shapely.box(179.98, south, east, north) for east in (-179.97, 180.03)]
    for shape in (shapely.MultiPolygon(halves), *whole):
        assert np.flatnonzero(marked(dem, shape)[5]).tolist() == list(range(30, 80))
    projected = features(whole[1], crs=4326).to_crs(32760).geometry[0]
    assert marked(dem, projected, crs=32760).sum() == 500


def test_tiles_either_side_of_the_antimeridian_are_neighbours():
    found = factors([in_degrees(179.9), in_degrees(-180)], names=["elevation"]).factors
    assert found["elevation"].shape == (10, 200)


@pytest.mark.parametrize("crs", [4326, 4269, 32615])
def test_a_dem_at_265_east_is_at_95_west(crs):
    point = features(shapely.Point(-94.9495, 39.9945), crs=4326).to_crs(crs)
    beyond = features(shapely.Point(-95.01, 39.9945), crs=4326).to_crs(crs)
    east, west = (
        factors(in_degrees(start, 40), names=[], distances={"a": point, "b": beyond}).factors
        for start in (265, -95)
    )
    assert (east["a_distance"][5, 50], east["b_distance"].min()) == (0, pytest.approx(897, abs=2))
    np.testing.assert_allclose(east.to_dataarray(), west.to_dataarray(), atol=0.01)


@pytest.mark.parametrize(("west", "expected"), [(265, (-95, -94.9)), (179.95, (179.95, -179.95))])
def test_an_extent_in_degrees_runs_from_minus_180_to_180(west, expected):
    assert bounds_in_degrees(in_degrees(west), RASTER)[::2] == pytest.approx(expected)


def global_rain(folder, name, west):
    """Each cell holds 100 times the sine of its longitude, plus its latitude."""
    lon, lat = west + np.arange(0.5, 360), np.arange(89.5, -90, -1)
    values = np.float32(100 * np.sin(np.radians(lon)) + lat[:, np.newaxis])
    if name == "memory":
        return raster(values, 1, 4326, west, 90)
    if name == "rain.tif":
        transform = Grid.of(raster(values, 1, 4326, west, 90)).transform
        return write_tif(folder / name, values, crs=4326, transform=transform)
    rain = xr.Dataset({"rain": (("time", "lon", "lat"), [values.T])}, {"lon": lon, "lat": lat})
    rain.to_netcdf(folder / name, engine="scipy")
    return folder / name


@pytest.mark.parametrize("name", ["memory", "rain.tif", "rain.nc"])
@pytest.mark.parametrize("west", [0, -180])
@pytest.mark.parametrize(
    ("longitude", "crs"), [(-3, 32630), (-0.05, 32630), (-0.05, 4326), (179.95, 32660), (265, 4326)]
)
def test_global_rain_is_aligned_with_no_seam(tmp_path, name, west, longitude, crs):
    dem = in_degrees(longitude, 50) if crs == 4326 else around(longitude, 50, crs, HEIGHTS)
    found = factors(dem, names=[], layers={"rain": global_rain(tmp_path, name, west)}).factors
    to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    lon, lat = to_degrees.transform(*np.meshgrid(dem.x, dem.y))
    np.testing.assert_allclose(found["rain"], 100 * np.sin(np.radians(lon)) + lat, atol=0.01)


def test_a_gauge_finds_its_cell_and_its_track_across_the_antimeridian(tmp_path):
    gauges = features(shapely.Point(-179.5, -16.5), id=["a"], crs=4326)
    track = features(*shapely.points([179.5, -179.4], -16.5), event=["Yasa"] * 2, crs=4326)
    peaks = pd.DataFrame({"id": ["a"], "event": ["Yasa"], "peak": [2.0]})
    layers = {"rain": global_rain(tmp_path, "memory", 0)}
    table = gauge_features(gauges, peaks, level_unit="m", layers=layers, tracks=track).samples
    assert table["rain"][0] == pytest.approx(100 * np.sin(np.radians(180.5)) - 16.5)
    assert table["track_distance"][0] < 30


def test_a_sheared_grid_has_its_true_area_and_is_no_dem():
    sheared = around(90, 25, "ESRI:54008", HEIGHTS)
    assert Grid.of(sheared).area(HEIGHTS > 0) == pytest.approx(48, rel=0.001)
    with pytest.raises(InputError, match=r"dem: .*34° from square.*Warp it"):
        factors(sheared, names=["slope"])


@pytest.mark.parametrize(
    ("longitude", "latitude", "crs", "error"),
    [
        (29, -26, 2053, 1),
        (15, 50, 5513, 10),
        (170, -78, 3031, 11),
        (-140, 69, 3413, 6),
        (-122, 40, 5070, 17),
        (-9, 38, 3035, 17),
    ],
)
def test_bearings_are_from_the_side_of_the_grid_that_faces_north(longitude, latitude, crs, error):
    dem = around(longitude, latitude, crs, np.zeros((21, 21)))
    local = f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84"
    to_local = pyproj.Transformer.from_crs(crs, local, always_xy=True)
    east, north = to_local.transform(*np.meshgrid(dem.x, dem.y))
    heights = np.float32(500 - (east + north) / 100)
    water = dem.copy(data=np.float32(heights == heights.min()))
    names = ["aspect", "aspect_class", "river_direction"]
    found = factors(dem.copy(data=heights), names=names, water=water).factors.isel(x=10, y=10)
    assert [found[name] for name in names] == pytest.approx([45, 2, 45], abs=error)
    assert found["aspect_class"] == 2


def test_a_datum_shift_that_is_only_a_guess_is_noted(caplog):
    unknown, box = "+proj=longlat +ellps=intl", shapely.box(-3, 50, -2, 51)
    factors(VALLEY, names=[], layers={"soil": features(box, crs=4326, k=[0.5]).to_crs(27700)})
    assert "datum" not in caplog.text
    layers = {"soil": features(box, crs=unknown, k=[0.5]), "rain": raster([7], 2, unknown, -4, 51)}
    factors(VALLEY, names=[], layers=layers)
    for name in layers:
        assert f"layers ({name}): no shift from its datum to the DEM's is known" in caplog.text
