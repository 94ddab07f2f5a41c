import numpy as np
import pytest

from overbank_flood import factors
from overbank_flood.terrain.catalogue import INDEX_PARTS
from overbank_flood.terrain.potential import INDEX_BREAKS
from tests.support import centre, features, raster

ROWS, COLUMNS = np.indices((120, 101))
NAMES = ["floodplain_index", "floodplain", *INDEX_PARTS]
RIVER = features(centre(0, 50, 100), area_km2=[5000.0])


def derived(heights, cell=100, **inputs):
    return factors(raster(heights, cell), names=NAMES, **inputs).factors


def test_the_index_beside_a_large_river_is_as_worked_by_hand():
    place = derived(200 - 0.01 * ROWS + 2 * np.abs(COLUMNS - 50), inflows=RIVER).isel(y=60, x=52)
    # 4 m above and 200 m from a river of 5,000 km², which has gathered 61 km² more by here.
    assert place["floodplain_index"] == pytest.approx(50.61**0.25 * np.exp(-4.1 / 8), rel=2e-3)
    assert place["flood_potential_125km2"] == place["floodplain_index"]
    assert place["tidal_potential"] == 0


def test_a_river_of_100000_km2_rises_as_one():
    heights = 200 - 0.01 * ROWS + 0.5 * np.abs(COLUMNS - 50)
    reaches = [
        (heights[60] - heights[60, 50])[
            derived(heights, inflows=river)["floodplain"][60] == 1
        ].max()
        for river in (features(centre(0, 50, 100), area_km2=[each]) for each in (1e3, 1e5))
    ]
    # 2 ln(A / 5) m, less a tenth for the distance.
    assert reaches == [9.5, 18]


@pytest.mark.parametrize("sea", [0, np.nan])
def test_a_low_coast_is_floodplain_and_a_cliff_is_not(sea):
    land = np.where(ROWS < 60, 1.5 + 0.01 * COLUMNS, 140 - 2.0 * np.abs(COLUMNS - 40))
    found = derived(np.where(COLUMNS < 20, sea, land))
    assert (found["floodplain_index"][:55, 21:40] > INDEX_BREAKS[2]).all()
    assert (found["tidal_potential"][65:, 21:] < INDEX_BREAKS[0]).all()
    assert (found["floodplain_index"][65:, 21:38] < INDEX_BREAKS[1]).all()


def test_the_shore_of_a_wide_lake_is_as_exposed_as_its_outflow():
    heights = 300 - 0.02 * ROWS + 0.2 * np.abs(COLUMNS - 50) + 0.001 * (COLUMNS % 7)
    lake = np.hypot(ROWS - 60, COLUMNS - 50) < 25
    heights = np.where(lake, 298.2, heights)
    heights[60, 24:26] = 298.7
    potential = derived(heights, inflows=RIVER)["flood_potential_125km2"][60, 25]
    # Measured from the middle of the lake, 2.5 km off, it would be 1.8.
    assert potential == pytest.approx(50.9**0.25 * np.exp(-0.6 / 8), rel=0.05)


def test_a_roof_on_a_surface_model_is_rated_as_the_ground_beneath_it():
    ground = 50 - 0.005 * ROWS + 0.05 * np.abs(COLUMNS - 50)
    town = ground + 12 * ((ROWS % 6 < 3) & (COLUMNS % 6 < 3) & (np.abs(COLUMNS - 50) > 2))
    river = features(centre(0, 50, 10), area_km2=[500.0])
    bare, built = (derived(each, 10, inflows=river)["floodplain_index"] for each in (ground, town))
    np.testing.assert_allclose(built[10:-10, 10:-10], bare[10:-10, 10:-10], rtol=0.1)


def test_the_floor_of_a_steep_gorge_is_floodplain_and_its_walls_are_not():
    plain = derived(2000 - 8 * ROWS + 60 * np.abs(COLUMNS - 50))["floodplain"]
    assert plain[5:, 50].all()
    assert not plain[5:, :49].any()
