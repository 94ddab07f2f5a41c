"""Simulated valleys with gaps in them, closed basins, and what lies beyond their edges."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from benchmarks.surroundings import coarsened
from overbank.api import InputError
from overbank_flood import factors, flow, hand, inundate, study, watersheds
from overbank_flood.hydrology.channels import Channels
from overbank_flood.raster.neighbours import OUTLET, step_lengths
from tests.support import centre, features, in_tiles, raster, tiled

ROWS, COLUMNS = np.indices((300, 201))
V = 100 - 0.01 * ROWS + 0.1 * np.abs(COLUMNS - 100)
WIDE = raster(500 - 0.05 * ROWS + 0.8 * np.abs(COLUMNS - 100), 100)
WINDOW = np.s_[200:260, 70:130]


def test_a_river_goes_on_across_a_row_that_is_missing_between_two_tiles(caplog):
    whole = raster(V, 10)
    area = flow([whole[:150], whole[151:]]).area
    assert area[160, 100] == pytest.approx(float(flow(whole).area[160, 100]), rel=0.01)
    assert "flow is carried across 1 void of 201 cells" in caplog.text


def test_gauges_on_a_river_that_is_left_blank_are_on_that_river():
    rows, columns = np.indices((60, 80))
    heights = 100 + 0.3 * (60 - rows) + np.abs(columns - 40)
    blank = raster(np.where(np.abs(columns - 40) <= 1, np.nan, heights))
    gauges = features(centre(30, 40), centre(55, 40))
    found, expected = (watersheds(each, gauges).watersheds for each in (blank, raster(heights)))
    np.testing.assert_allclose(found["area_km2"], expected["area_km2"], rtol=0.1)
    flood = inundate(blank, levels=gauges.assign(level=[112.0, 104.5]))
    assert flood.depth[40, 42] == pytest.approx(1, abs=0.2)


def test_a_basin_that_no_flood_could_fill_is_a_sink():
    from_middle = np.hypot(*(np.indices((300, 300)) - 150))
    roughness = np.random.default_rng(0).normal(0, 0.5, from_middle.shape)
    heights = -80 + 2 * np.maximum(from_middle - 40, 0) + roughness
    result = study(raster(heights))
    slopes = (heights > 20) & (heights < 120)
    gullies = maximum_filter(flow(raster(heights)).area.to_numpy(), 5) > 0.2
    assert np.mean(result.classes.to_numpy()[slopes & ~gullies] == 1) > 0.95
    assert result.classes.to_numpy()[from_middle < 38].min() >= 3
    [note] = result.scores["notes"]
    assert note.startswith("dem: the flow ends in 1 basin that no flood could fill, as at ")


def share_past_a_dam(cell, *waters):
    """Of a valley's land, where a dam 30 m high holds back three quarters of it."""
    rows, columns = np.indices((200, 101))
    heights = 100 - 0.01 * rows + 0.2 * np.abs(columns - 50)
    heights[150] += 30
    heights[:, [0, -1]] = heights[0] = 200
    shapes = {
        "lake": (np.abs(rows - 140) < 5) & (np.abs(columns - 40) < 5),
        "river in": (columns == 50) & (rows > 9) & (rows < 148),
        "river through": columns == 50,
    }
    water = raster(np.any([shapes[each] for each in waters], axis=0), cell) if waters else None
    area = flow(raster(heights, cell), water=water).area
    return float(area[-1, 50]) / (heights.size * cell**2 / 1e6)


@pytest.mark.parametrize("waters", [(), ("lake",), ("river in",)])
def test_a_basin_spills_if_its_cells_could_hide_a_gorge_as_deep(waters):
    assert share_past_a_dam(20, *waters) == pytest.approx(0.25, abs=0.03)
    assert share_past_a_dam(50, *waters) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("waters", [("river through",), ("river through", "lake")])
def test_a_basin_that_a_mapped_river_leaves_is_no_sink(waters):
    assert share_past_a_dam(20, *waters) == pytest.approx(1, abs=0.03)
    with in_tiles(64):
        assert share_past_a_dam(20, *waters) == pytest.approx(1, abs=0.03)


def test_no_way_for_a_river_is_looked_for_across_a_blank_sea_that_lies_higher():
    """The only lower ground is on the far shore."""
    heights = np.full((9, 40), np.nan, np.float32)
    heights[:, 0], heights[:, -1] = -1, -2
    ways = np.where(np.isnan(heights), OUTLET, 0).astype(np.uint8)
    lengths = step_lengths(np.full(9, 30.0), np.full(9, 30.0))

    def way(sea_level):
        filled = np.nan_to_num(heights, nan=sea_level)
        return Channels(heights, filled, ways, lengths).breach(4 * 40, 2000, np.inf)

    assert len(way(-1)) == 40
    assert not len(way(0))


@pytest.mark.parametrize("change", ["coarser", "another datum", "feet", "degrees"])
def test_surroundings_give_the_true_size_of_the_river(change):
    wider = {
        "coarser": lambda: coarsened(WIDE, 3),
        "another datum": lambda: WIDE + 47,
        "feet": lambda: (WIDE / 0.3048).assign_attrs(units="ft"),
        "degrees": lambda: WIDE.rio.write_nodata(np.nan).rio.reproject(4326, resampling=1),
    }[change]()
    given = {"dem": WIDE[WINDOW], "surroundings": wider}
    assert flow(**given).area[30, 30] == pytest.approx(231 * 201 * 0.01, rel=0.1)
    assert hand(**given, stream_area=300).streams[:, 30].all()
    assert (
        watersheds(gauges=features(centre(230, 100, 100)), **given).watersheds["area_km2"][0] > 400
    )
    found, whole = (
        factors(**each, names=["floodplain_index"]).factors["floodplain_index"]
        for each in (given, {"dem": WIDE, "inflows": features(centre(0, 100, 100), area_km2=[0])})
    )
    np.testing.assert_allclose(found[:, 20:40], whole[WINDOW][:, 20:40], rtol=0.1)


def test_surroundings_work_by_tile():
    given = {"names": ["floodplain_index", "hand", "accumulation"]}
    whole = factors(WIDE[WINDOW], surroundings=coarsened(WIDE, 3), **given).factors
    with in_tiles(32):
        parts = factors(
            tiled(WIDE[WINDOW]), surroundings=tiled(coarsened(WIDE, 3)), **given
        ).factors
        for name in whole:
            np.testing.assert_allclose(parts[name], whole[name], rtol=1e-6)


@pytest.mark.parametrize("wider", [WIDE[:100], WIDE[WINDOW]], ids=["elsewhere", "no wider"])
def test_surroundings_that_show_nothing_beyond_the_dem_are_refused(wider):
    with pytest.raises(InputError, match="surroundings: it must cover the DEM and reach beyond"):
        flow(WIDE[WINDOW], surroundings=wider)


@pytest.mark.parametrize(("metres", "km2"), [(50, 1250), (150, 11_250)])
def test_a_rivers_size_is_guessed_from_the_width_of_its_water(metres, km2):
    across = 10 * np.abs(COLUMNS - 100)
    heights = 100 - 0.002 * ROWS + np.where(across < metres / 2, 0, 4 + 0.01 * across)
    found = factors(raster(heights, 10), names=["floodplain_index"]).factors["floodplain_index"]
    assert 100 * float(found[150, 100]) ** 4 == pytest.approx(km2, rel=0.1)


def test_an_inflow_replaces_the_river_of_the_surroundings():
    given = features(centre(200, 102, 100), area_km2=[900.0])
    area = flow(WIDE[WINDOW], surroundings=coarsened(WIDE, 3), inflows=given).area
    assert 900 < area[30, 30] < 1000


def test_where_surroundings_fall_short_the_river_is_still_guessed():
    alone, partly = (
        factors(WIDE[WINDOW], names=["floodplain_index"], surroundings=each).factors
        for each in (None, WIDE[230:])
    )
    assert partly["floodplain_index"][5, 30] >= 0.95 * alone["floodplain_index"][5, 30] > 0.7


def test_a_tile_with_no_river_says_that_it_may_be_beside_one():
    tile = WIDE[200:220, 101:121]
    assert "No river crosses this map" in study(tile).scores["warnings"][0]
    assert (study(tile, surroundings=WIDE).classes[:, 0] == 5).all()


def test_a_deep_pit_on_a_floodplain_is_as_exposed_as_its_rim():
    pit = np.hypot(ROWS - 150, COLUMNS - 125) < 10
    river = features(centre(0, 100, 10), area_km2=[2000.0])
    found = factors(raster(V - 25 * pit, 10), names=["floodplain_index"], inflows=river).factors
    assert found["floodplain_index"].to_numpy()[pit].min() > found["floodplain_index"][150, 136]
