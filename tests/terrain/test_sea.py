import numpy as np
import pytest

from overbank_flood import factors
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
