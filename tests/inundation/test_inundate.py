"""Floods from a stage and from levels, on simulated valleys that can be worked by hand."""

import numpy as np
import pytest
from shapely import LineString

from overbank.api import InputError
from overbank_flood import inundate
from tests.support import centre, features, in_tiles, raster, tiled

ROWS, COLUMNS = np.indices((41, 100))
# The river runs east along row 20, and falls 0.02 m in each cell. The sides rise 0.4 m in each.
BED = 100 - 0.02 * COLUMNS
VALLEY = BED + 0.4 * np.abs(ROWS - 20)


def at(columns, row=20, **values):
    return features(*(centre(row, column) for column in columns), **values)


def depths(ground=VALLEY, **inputs):
    return inundate(raster(ground), **inputs).depth.to_numpy()


def under(level, ground=VALLEY):
    return np.maximum(level - ground, 0)


def test_a_stage_in_a_v_valley(caplog):
    result = inundate(raster(VALLEY), stage=1.5, stream_area=0.03)
    np.testing.assert_allclose(result.depth, under(BED + 1.5), atol=1e-4)
    np.testing.assert_array_equal(result.extent, np.abs(ROWS - 20) <= 3)
    assert result.reliable is None
    assert "not the result of a hydraulic model" in caplog.text
    assert all("hydraulic model" in each.attrs["description"] for each in result[:3])


def test_a_stage_on_a_dem_too_small_for_a_stream_is_above_its_main_river():
    found = inundate(raster(VALLEY, 5), stage=1.5).depth
    np.testing.assert_allclose(found[:, 10:], under(BED + 1.5)[:, 10:], atol=1e-4)


def test_a_stage_does_not_pond_behind_a_ridge_that_blocks_the_valley():
    valley = BED + 2 * np.abs(ROWS - 20)
    found = depths(
        np.where(COLUMNS == 70, np.maximum(valley, 120), valley), stage=3, stream_area=0.03
    )
    assert found.max() == pytest.approx(3 + 1, abs=1e-3)
    np.testing.assert_allclose(found[20, 50:69], 4, atol=1e-3)
    np.testing.assert_allclose(found[20, 75:], 3, atol=1e-3)


def test_a_sloping_river_between_and_beyond_two_levels():
    result = inundate(raster(VALLEY), levels=at([30, 70], level=[99.4 + 3, 98.6 + 2]))
    level = BED + np.interp(COLUMNS, [30, 70], [3, 2])
    np.testing.assert_allclose(result.depth[20, 5:], under(level)[20, 5:], atol=0.03)
    # Towards the banks, the surface rounds off the bends in the river's profile.
    np.testing.assert_allclose(result.depth[:, 5:], under(level)[:, 5:], atol=0.1)
    assert result.reliable[20, [10, 50, 90]].to_numpy().tolist() == [0, 1, 0]


def test_a_level_follows_a_bed_that_falls_by_far_more_than_its_depth():
    bed = 100 + 30 * np.exp(-COLUMNS / 25)
    ground = bed + 3 * np.abs(ROWS - 20)
    found = depths(ground, levels=at([10, 95], level=bed[0, [10, 95]] + 2))
    np.testing.assert_allclose(found[20, 10:], 2, atol=0.35)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("given", ["stage", "levels"])
def test_a_hollow_behind_a_levee_is_dry_until_the_levee_is_overtopped(given, diagonal):
    across, along = np.abs(ROWS - 26), np.abs(COLUMNS - 60)
    ring = across + along if diagonal else np.maximum(across, along)
    ground = np.where(ring < 3, BED + 0.5, np.where(ring == 3, BED + 4, VALLEY))

    def hollow(height):
        rise = (
            {"stage": height} if given == "stage" else {"levels": at([20, 90], rise=[height] * 2)}
        )
        return depths(ground, **rise)[ring < 3]

    assert not hollow(3.5).any()
    np.testing.assert_allclose(hollow(4.5), 4, atol=0.15)


@pytest.mark.parametrize("joined", [False, True])
def test_a_level_does_not_cross_a_divide(joined):
    """The other valley is 5 m lower at its head. It may join the first at their feet."""
    other = VALLEY - 5 * (1 - COLUMNS / 99) * (not joined) + joined * 0.002 * (99 - COLUMNS)
    steep = 0.1 * (99 - COLUMNS)
    ground = np.vstack([VALLEY + steep, other])
    if joined:
        ground[20:62, 95] = np.linspace(ground[20, 95], ground[61, 95] + 0.05, 42)
        ground[41:, 96:] += 10
    found = depths(ground, levels=at([20, 80], rise=[2, 2]))
    assert found[20, 50] == pytest.approx(2, abs=0.05)
    backwater = under(ground[20, 95] + 2, other)[:, :90] * joined
    np.testing.assert_allclose(np.nan_to_num(found[41:, :90]), backwater, atol=0.25)
    assert np.isnan(found[61, 60:90][backwater[20, 60:] == 0]).all()


def with_tributary():
    """It comes from the south down column 60, and falls 0.1 m in each cell."""
    rows, columns = np.indices((100, 100))
    main = 100 - 0.02 * columns + 0.4 * np.abs(rows - 20)
    side = 98.8 + 0.1 * (rows - 20) + 0.6 * np.abs(columns - 60)
    return np.where(rows > 20, np.minimum(main, side), main)


def test_water_backs_up_a_tributary_that_has_no_level():
    found = depths(with_tributary(), levels=at([20, 90], rise=[3, 3]))
    np.testing.assert_allclose(found[30:50, 60], 101.8 - with_tributary()[30:50, 60], atol=0.06)
    # Beyond the backwater its own flood is not modelled. The hills beside it are dry all the same.
    assert np.isnan(found[51:85, 58:63]).all()
    assert (found[60:90, 20:40] == 0).all()


def test_an_embankment_holds_unless_mapped_water_passes_under_it(caplog):
    ground = with_tributary()
    ground[32] = np.maximum(ground[32], 102.5)
    levels = at([20, 90], rise=[3, 3])
    found = depths(ground, levels=levels)
    assert not (found[32:] > 0).any()
    assert np.isnan(found[33:, 60]).all()
    assert "below the water's level, but behind higher ground" in caplog.text
    lines = [centre(20, 0), centre(20, 99)], [centre(20, 60), centre(99, 60)]
    found = depths(ground, levels=levels, water=features(*map(LineString, lines)))
    assert found[40, 60] == pytest.approx(1, abs=0.05)


def test_a_tributary_with_a_level_has_that_or_the_backwater():
    points = features(centre(20, 20), centre(20, 90), centre(70, 60), rise=[3, 3, 1])
    found = depths(with_tributary(), levels=points)
    assert found[[25, 60, 80], 60] == pytest.approx([2.5, 1, 1], abs=0.1)
    assert found[20, 40] == pytest.approx(3, abs=0.1)


def test_a_mark_on_a_ditch_does_not_hold_down_the_rivers_flood():
    """The ditch runs along row 80 to the edge, beyond a rise that the river's flood covers."""
    rows, columns = np.indices((90, 100))
    aside = np.interp(rows, [0, 20, 50, 80, 89], [8, 0, 2, 0.5, 8])
    points = features(centre(20, 20), centre(20, 90), centre(80, 30), rise=[3, 3, 0.3])
    found = depths(100 - 0.002 * columns + aside, levels=points, inflows=at([0], area_km2=[500]))
    np.testing.assert_allclose(found[80, 10:], 2.5, atol=0.1)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_water_is_level_over_the_pool_of_a_drowned_weir(noise):
    """The weir is 3 m high, at column 150. Its pool reaches back to column 75."""
    rows, columns = np.indices((41, 200))
    bed = 106 - 0.04 * columns
    ground = bed + 0.4 * np.abs(rows - 20)
    pool = 103 + np.random.default_rng(0).normal(0, noise, ground.shape)
    ground = np.where(columns < 150, np.maximum(ground, pool), ground)
    found = depths(ground, levels=at([155], level=[103.5]))[20]
    assert ((found[76:150] > 0.5) & (found[76:150] < 1.05)).all()
    assert found[10] == pytest.approx(3.7, abs=0.4)
    assert found[180] == pytest.approx(3.7, abs=0.05)


def test_water_that_would_spill_into_another_basin_is_noted(caplog):
    ground = np.where(ROWS > 24, BED + 1.6 - 0.6 * (ROWS - 24), VALLEY)
    found = depths(ground, levels=at([20, 90], rise=[3, 3]))
    assert np.isnan(found[26:]).all()
    assert "It may spill there" in caplog.text


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (at([30, 70], **{"Level (ft)": np.array([101.4, 100.6]) / 0.3048}), {}),
        (at([30, 30, 70], level=[100.2, 101.4, 100.6]), {}),
        (at([30, 70], wse=[10140, 10060]), {"level_unit": "cm"}),
        (at([30, 70], stage=[2.4, 3.6], datum=[99, 97]), {}),
        (at([30, 70], stage_ft=np.array([2.4, 3.6]) / 0.3048, datum_m=[99, 97]), {}),
        (at([30, 70], row=24, depth_m=[0.4, 0.4]), {}),
        (at([30, 70], row=24, depth_in=[0.4 / 0.0254] * 2), {}),
        (at([30, 70], row=24, **{'Depth (")': [0.4 / 0.0254] * 2}), {}),
        (at([30, 70], row=24, **{"Depth in metres": [0.4, 0.4]}), {}),
        (at([30, 70], row=24, **{"Water depth (cm)": [40, 40]}), {}),
        (at([30, 70], row=24, DEPTHCM=[40, 40]), {}),
        (at([30, 70], gauge_height_cm=[240, 360], datum_m=[99, 97]), {}),
        (at([30, 70], stn_id=[1, 2], mid=[101.4, 100.6]), {"above": "datum"}),
        (at([30, 70], row=24, depthCm=[40, 40]), {}),
        (at([30, 70], row=24, depth=[40, 40], unit=["cm", None]), {}),
        (at([30, 70], row=24, depth=[0.4 / 0.3048, 40], Units=["Feet", "cm"]), {}),
        (at([30, 70], row=24, depth=[0.4 / 0.0254] * 2), {"level_unit": "inches"}),
        (at([30, 70], row=24, depth_m=[0.4, 0.4], unit=["4B", "7"]), {}),
        (at([30, 70], stage=[240, 3.6], datum=[9900, 97], stage_unit=["cm", "m"]), {}),
        (at([30, 70], elevation=[101.4, 100.6], accuracy=[0.1, 0.1], id=[102, 103]), {}),
        (at([30, 70], row=25, elevation=[101.4, 100.6]), {}),
        (at([30, 70], h=[2, 2]), {"value": "h", "above": "river"}),
        (at([30, 70], id=[1, 2], name=[*"ab"], z=[101.4, 100.6]), {"above": "datum"}),
        (at([30, 70, 30], rise=[2, 2, 9], storm=[*"aab"]), {"event": "A"}),
        (at([30, 50, 70], level=["101.4", "Missed", "100.6"]).to_crs(4326), {}),
    ],
)
def test_each_way_to_declare_a_level_gives_the_same_flood(points, options):
    found = depths(levels=points, **options)
    np.testing.assert_allclose(found[:, 5:], under(BED + 2)[:, 5:], atol=0.03)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "levels: give either"),
        ({"stage": 2, "level_unit": "ft"}, "stage: it is in metres"),
        ({"levels": at([30], level=[333])}, "far above .* fit as feet"),
        ({"levels": at([30], level=[101.4]), "level_unit": "ft"}, "below .* fit as metres"),
        ({"levels": at([30], level=[2.4])}, "below .* If they are stages"),
        ({"levels": at([30], depth=[101.4])}, "far above .* If they are elevations"),
        ({"levels": at([30], stage=[2.4])}, "need one column named datum"),
        ({"levels": at([30], h=[2.4], k=[1])}, "value: say which column"),
        ({"levels": at([30], h=[2.4])}, "above: say what h is measured from"),
        ({"levels": at([30], level=[101], depth=[2])}, "value: .*level, depth"),
        ({"levels": at([30], h=[2.4]), "value": "h"}, "above: say what h is measured from"),
        ({"levels": at([30], hwm=[101.4], elevation=[99.4])}, "value: .*elevation, hwm"),
        ({"levels": at([30], hwm=[2], elev_m=[99.4])}, "value: .*elev_m, hwm"),
        ({"levels": at([30], z=["101.4"], Elevation=[99.4])}, "value: .*Elevation, z"),
        ({"levels": at([30], depth=[1], unit=["yd"])}, "unit has 'yd', which is not one of"),
        ({"levels": at([30], depth_m=[1], unit=["ft"])}, "in m, but unit has ft"),
        ({"levels": at([1, 2, 3], depth=[1] * 3, unit=["ft", "m", ""])}, "blank in row 3"),
        ({"levels": at([30], level=[101]), "source": "sea"}, "source: .*no sea was found"),
        ({"levels": at([30], level_ft=[333]), "level_unit": "m"}, "level_ft says ft"),
        ({"levels": at([30], level=[33]), "z_unit": "ft"}, "level_unit: the DEM is not in metres"),
        ({"levels": at([30, 70], rise=[1, 2], event=[*"ab"])}, "event: .*choose from a, b"),
        ({"levels": at([300], level=[101])}, "does not overlap"),
        ({"levels": at([30], level=[101]).buffer(9).to_frame("geometry")}, "must be one point"),
    ],
)
def test_levels_that_are_unclear_or_implausible_are_refused(inputs, message):
    with pytest.raises(InputError, match=message):
        inundate(raster(VALLEY), **inputs)


@pytest.mark.parametrize(("place", "blunder"), [(0, 3), (2, 3), (3, -1.5), (5, 3), (1, 900)])
def test_a_blunder_among_marks_is_left_out(place, blunder, caplog):
    columns = [15, 30, 45, 60, 75, 90]
    levels = BED[0, columns] + 2
    levels[place] += blunder
    found = depths(levels=at(columns, level=levels))
    np.testing.assert_allclose(found[20, 5:], 2, atol=0.03)
    assert f"left out row {place + 1}," in caplog.text


def test_the_level_meets_the_sea_and_does_not_run_along_the_coast():
    ground = np.where(COLUMNS < 70, 0.2 * (70 - COLUMNS) + 0.1 * np.abs(ROWS - 20) * 3, 0)
    found = depths(ground, levels=at([20], rise=[2]))
    assert found[20, 30] == pytest.approx(2, abs=0.05)
    assert np.isnan(found[:, 70:]).all()
    assert not (found[:10] > 0).any()


@pytest.mark.parametrize("side", [23, 64])
@pytest.mark.parametrize("given", ["stage", "levels"])
def test_any_tiling_gives_the_same_maps(side, given):
    ground = with_tributary() + np.random.default_rng(side).normal(0, 0.1, (100, 100))
    points = features(centre(20, 20), centre(22, 90), centre(70, 60), level=[102.5, 101, 105])
    inputs = {"stage": 2} if given == "stage" else {"levels": points}
    whole = inundate(raster(ground), **inputs)
    with in_tiles(side):
        parts = inundate(tiled(raster(ground)), **inputs)
        for one, other in zip(whole, parts, strict=True):
            np.testing.assert_array_equal(one, other)
    assert 0.05 < whole.extent.mean() < 0.3
