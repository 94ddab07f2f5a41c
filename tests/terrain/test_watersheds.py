import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio.features import geometry_mask

from overbank.api import InputError
from overbank_flood import flow, watersheds
from tests.support import centre, features, overbank, raster, shared, valleys


def test_nested_watersheds_hold_what_their_polygons_hold():
    heights = valleys()[0]
    dem, generator = raster(heights, 100), np.random.default_rng(0)
    area = flow(dem).area.to_numpy()
    cells = generator.permutation(np.argwhere(area > 1))[:200]
    rain = generator.random(heights.shape).astype(np.float32)
    rain[::7] = np.nan
    gauges = features(*(centre(*cell, cell=100) for cell in cells))
    found = watersheds(dem, gauges, layers={"rain": raster(rain, 100)}).watersheds
    np.testing.assert_allclose(found["area_km2"], area[*cells.T])
    np.testing.assert_allclose(found.area / 1e6, found["area_km2"], rtol=1e-6)
    assert found.is_valid.all()
    for row in found.itertuples():
        inside = geometry_mask([row.geometry], rain.shape, dem.rio.transform(), invert=True)
        assert row.rain_mean == pytest.approx(np.nanmean(rain[inside]), rel=1e-5)
        assert row.rain_max == np.nanmax(rain[inside])


def two_streams():
    """A river down column 40 with 12.6 km² at row 300, and a brook down column 44."""
    row, column = np.indices((320, 46))
    return raster(500 - 0.1 * row + np.minimum(np.abs(column - 40), 3 * np.abs(column - 44) + 0.5))


def test_a_gauge_snaps_to_the_river_that_fits_its_stated_area():
    gauges = features(centre(300, 43), site_no=["01234567"], drainage_area=[11.5])
    found = watersheds(two_streams(), gauges).watersheds.iloc[0]
    assert (found["outlet_x"], found["snap_distance"]) == (
        centre(300, 40).x,
        pytest.approx(90, abs=20),
    )
    assert found["area_error"] == pytest.approx(found["area_km2"] / 11.5 - 1)
    assert abs(found["area_error"]) < 0.02
    assert found["site_no"] == "01234567"
    in_miles = gauges.assign(drainage_area=11.5 / 2.58999)
    again = watersheds(two_streams(), in_miles, area_unit="mi2").watersheds.iloc[0]
    assert again["area_km2"] == found["area_km2"]


def test_with_no_area_it_takes_the_nearest_stream_and_says_that_a_larger_is_near():
    found = watersheds(two_streams(), features(centre(300, 43)), stream_area=0.5).watersheds.iloc[0]
    assert found["snap_distance"] == 30
    assert "a larger river is near" in found["flag"]


def test_only_a_watershed_that_reaches_the_edge_is_cut():
    row, column = np.indices((60, 41))
    # A ridge at row 10 and columns 5 and 35 rings the valley, unless it is cropped away.
    ring = 3 * np.minimum(np.abs(column - 20), 30 - np.abs(column - 20)) - np.abs(row - 10)
    gauge = features(centre(50, 20))
    assert not watersheds(raster(100 + ring), gauge).watersheds["cut"][0]
    cropped = watersheds(raster(100 + ring)[20:], gauge).watersheds
    assert cropped["cut"][0]
    assert "edge of the DEM" in cropped["flag"][0]


def test_codes_bearings_and_counts_get_their_own_statistics():
    dem = raster(np.tile(100.0 - np.arange(10), (3, 1)))
    layers = {
        "cover": raster(np.tile([10] * 3 + [50] * 7, (3, 1))),
        "wind": raster(np.tile([350, 20] * 5, (3, 1)), kind="circular"),
        "people": raster(np.full((3, 10), 2)),
    }
    inputs = {"layers": layers, "categorical": ["cover"], "counts": ["people"], "snap_distance": 0}
    found = watersheds(dem, features(centre(1, 9)), names=["elevation"], **inputs).watersheds.iloc[
        0
    ]
    expected = {"cover_class": 50, "cover_share": 0.7, "wind_mean": 5, "people_total": 20}
    expected |= {"wind_invariability": np.cos(np.radians(15)), "elevation_mean": 95.5}
    assert found[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def test_bad_gauges_are_refused():
    line = features(shapely.LineString([centre(0, 0), centre(1, 1)]))
    with pytest.raises(InputError, match="gauges: each must be one point"):
        watersheds(two_streams(), line)
    with pytest.raises(InputError, match=r"stated_area: .*'large'"):
        watersheds(two_streams(), features(centre(1, 1), area=["large"]))


@pytest.mark.slow
def test_real_watersheds_match_the_archives_areas_or_are_flagged(tmp_path):
    case = shared("gauges_uk")
    arguments = "--dem", case / "dem.tif", "--gauges", case / "peaks.csv", "--out", tmp_path
    assert overbank("run", "watersheds", *arguments).returncode == 0
    found = gpd.read_file(tmp_path / "watersheds.gpkg")
    close = (found["area_km2"] / found["catchmentArea"] - 1).abs() <= 0.1
    assert len(found) == 105
    assert close.mean() >= 0.85
    assert close[~found["cut"]].mean() >= 0.95
    assert found["flag"][~close].str.contains("stated area").all()
