import numpy as np
import pytest

from overbank_flood import factors, flow, hand
from tests.support import raster, shared

ROWS, COLUMNS = np.indices((80, 120))
TEXTURE = np.random.default_rng(0).normal(0, 0.15, ROWS.shape)


def sea_of(heights):
    return factors(raster(heights, 50), names=["sea"]).factors["sea"].to_numpy() == 1


def coast(offshore):
    """Simulated land that rises east of column 50."""
    return np.where(COLUMNS < 50, offshore, np.round(0.3 * (COLUMNS - 45) + TEXTURE, 1))


def test_a_sea_at_low_water_steps_from_tile_to_tile(caplog):
    tiles = np.where(ROWS < 40, -2.5, np.where(COLUMNS < 44, -2.2, -1.7))
    np.testing.assert_array_equal(sea_of(coast(tiles)), COLUMNS < 50)
    assert "10 km² at -2.5 to -1.7 m" in caplog.text


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_a_polder_stays_land_however_its_heights_are_rounded(decimals):
    assert not sea_of(np.round(coast(-2 + TEXTURE), decimals)).any()


def test_a_polder_behind_its_dyke_stays_land_beside_the_sea():
    heights = np.select([COLUMNS < 30, COLUMNS < 32], [-1.8, 4], np.round(-2 + TEXTURE, 1))
    np.testing.assert_array_equal(sea_of(heights), COLUMNS < 30)


def test_a_level_field_in_a_fen_has_no_shore_and_is_no_sea():
    fen = np.round(-1 + TEXTURE, 1)
    fen[:40, 30:80] = -1
    assert not sea_of(fen).any()


def test_the_sea_off_the_torridge_is_found_and_lincolnshires_fens_are_not():
    torridge = factors(shared("torridge/dem.tif"), names=["sea"]).factors["sea"]
    assert 100 < float(torridge.sum()) * 0.0025 < 108
    found = factors(shared("lincolnshire/dem.tif"), names=["sea", "elevation"]).factors
    east_fen = found.isel(y=slice(1350, 1520), x=slice(1120, 1330))
    assert (east_fen["elevation"] <= 0).sum() > 2000
    assert not east_fen["sea"].any()


DUTCH_COAST = {"crs": "EPSG:32631", "west": 607_000, "north": 5_838_000}
DEAD_SEA = {"crs": "EPSG:32636", "west": 735_000, "north": 3_530_000}
BED = -1 - 0.5 * (50 - COLUMNS) + TEXTURE


@pytest.mark.parametrize("offshore", [BED, BED / 8 - 0.2, np.nan], ids=["bed", "shallow", "blank"])
def test_every_process_has_the_same_sea_however_it_is_drawn(offshore):
    dem = raster(coast(offshore), 50, **DUTCH_COAST)
    found = factors(dem, names=["sea", "slope"]).factors
    np.testing.assert_array_equal(found["sea"], COLUMNS < 50)
    np.testing.assert_array_equal(found["slope"].isnull(), COLUMNS < 50)
    assert (flow(dem).direction[:, :50] == 0).all()
    assert hand(dem, stream_area=0.1).hand[:, 50:].notnull().mean() > 0.95


@pytest.mark.parametrize("foreshore", [0.1, -0.1, -2])
def test_a_blank_sea_is_found_beyond_a_foreshore_of_any_height(foreshore):
    heights = np.where(COLUMNS < 47, np.nan, coast(foreshore))
    landes = raster(heights, 1 / 1200, 4326, -1.305, 44.45)
    np.testing.assert_array_equal(factors(landes, names=["sea"]).factors["sea"] == 1, COLUMNS < 47)


def test_a_desert_below_sea_level_is_land():
    dem = raster(coast(BED) - 300, 50, **DEAD_SEA)
    found = factors(dem, names=["sea", "tidal_potential"]).factors
    assert not found["sea"].any()
    assert found["tidal_potential"].max() < 0.01


def test_a_fen_that_is_clipped_far_inland_has_no_shore():
    fen = np.where(np.hypot(ROWS - 40, COLUMNS - 60) < 35, 2 + TEXTURE, np.nan)
    found = factors(raster(fen, 50, 27700, 515_000, 360_000), names=["sea", "sea_distance"]).factors
    assert found["sea"].max() == 0
    assert 20_000 < found["sea_distance"].min() < 30_000


def test_a_sea_that_is_only_assumed_is_said_to_be(caplog):
    assert sea_of(coast(np.nan))[:, :50].all()
    assert "are assumed to be sea" in caplog.text


@pytest.mark.parametrize(
    ("crs", "west", "north", "cell", "inland_km"),
    [
        (4326, 179.9, -16.55, 0.002, (0, 1)),  # Vanua Levu, across the antimeridian
        (4326, 264.6, 29.8, 0.0002, (25, 45)),  # Houston, counted from 0 to 360
        (3413, 0, -1_500_000, 50, (60, 60)),  # the Greenland ice sheet
    ],
)
def test_the_ocean_is_found_on_any_grid(crs, west, north, cell, inland_km):
    dem = raster(20 + TEXTURE, cell, crs, west, north)
    nearest = float(factors(dem, names=["sea_distance"]).factors["sea_distance"].min())
    assert inland_km[0] <= nearest / 1000 <= inland_km[1]


def test_a_polder_behind_its_dyke_stays_land_beside_a_sea_bed():
    heights = np.select([COLUMNS < 50, COLUMNS < 52], [BED, 6], -1.5 + TEXTURE)
    found = factors(raster(heights, 50, **DUTCH_COAST), names=["sea"]).factors["sea"]
    np.testing.assert_array_equal(found, COLUMNS < 50)


def test_one_cell_below_zero_does_not_lose_a_sea_with_a_gentle_beach():
    heights = np.where(COLUMNS < 50, 0, 0.02 * (COLUMNS - 49) + 0.01 * np.abs(TEXTURE))
    heights[40, 100] = -0.05
    assert sea_of(heights)[:, :49].all()


def test_an_islet_that_the_mask_lacks_is_in_reach_of_the_sea():
    heights = np.maximum(2 - np.hypot(ROWS - 40, COLUMNS - 60) / 15, 0)
    dem = raster(heights, 5, 32643, 300_000, 461_000)
    assert factors(dem, names=["floodplain_index"]).factors["floodplain_index"].min() > 1.06
