"""What any default map must obey, on simulated land."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, rotate
from sklearn.metrics import roc_auc_score

from overbank_flood import classify, cross_validate, factors, predict, sample, study, train
from overbank_flood.terrain.potential import INDEX_BREAKS
from tests.support import centre, features, raster

CELL = 50
ROWS, COLUMNS = np.indices((140, 141))
ACROSS = np.abs(COLUMNS - 70) * CELL
# The Dutch coast runs north through this grid, about 3 km from its west side.
COAST = {"crs": "EPSG:32631", "west": 607_000, "north": 5_838_000}

SEEDS = st.integers(0, 10_000)
AREAS = st.floats(2, 5).map(lambda power: 10**power)
few, fewer = settings(max_examples=8), settings(max_examples=3)


def bumps(seed, height, width=3):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=ROWS.shape), width)
    return height * noise / noise.std()


def valley(seed, side=0.004):
    """A river in a channel 2 m deep runs south down column 70."""
    return 100 - 0.02 * ROWS + side * ACROSS + (2 + bumps(seed, 0.3)) * (ACROSS > 0)


def river(area):
    return features(centre(0, 70, CELL), area_km2=[area])


def index(heights, cell=CELL, place=None, **inputs):
    dem = raster(heights, cell, **place or {})
    return factors(dem, names=["floodplain_index"], **inputs).factors["floodplain_index"].to_numpy()


def changed(one, other):
    return np.mean(np.searchsorted(INDEX_BREAKS, one) != np.searchsorted(INDEX_BREAKS, other))


def fitted(stack, flooded):
    return train(sample(stack, raster(flooded, CELL)).samples, folds=0).model


def coast(seed):
    return np.maximum(0.15 * (COLUMNS - 58) + bumps(seed, 0.3), 0.2)


@few
@given(SEEDS, AREAS)
def test_1_the_riverside_is_rated_no_lower_than_like_land_far_away(seed, area):
    """Each row of the plain is level, but for ripples that repeat across it."""
    ripples = np.random.default_rng(seed).uniform(0, 0.3, 10)[ACROSS // CELL % 10]
    found = index(100 - 0.02 * ROWS + (2 + ripples) * (ACROSS > 0), inflows=river(area))
    assert (found[:, 71:81] >= found[:, 121:131]).all()


@few
@given(SEEDS)
def test_1_the_shore_is_rated_no_lower_than_like_land_far_away(seed):
    ripples = np.random.default_rng(seed).uniform(2, 3, 10)[COLUMNS % 10]
    found = index(np.where(COLUMNS < 60, 0, ripples), place=COAST)
    assert (found[:, 60:70] >= found[:, 120:130]).all()


@few
@given(SEEDS, AREAS, st.floats(1.1, 50))
def test_1_a_larger_river_lowers_no_rating(seed, area, times):
    small, large = (index(valley(seed), inflows=river(each)) for each in (area, area * times))
    assert (large >= small).all()
    assert (large[:, 70] > small[:, 70]).all()


@few
@given(SEEDS, st.integers(1, 3))
def test_2_a_quarter_turn_of_the_grid_turns_the_map(seed, turns):
    upstream = np.where(ACROSS == 0, 900.0 + ROWS, 0)
    heights, rivers = (np.rot90(each, turns) for each in (valley(seed), upstream))
    turned = np.rot90(index(heights, inflows=raster(rivers, CELL)), -turns)
    assert changed(turned, index(valley(seed), inflows=raster(upstream, CELL))) < 0.01


@few
@given(SEEDS, st.floats(10, 80))
def test_2_so_does_any_turn(seed, degrees):
    heights, middle = valley(seed), np.hypot(ROWS - 69.5, COLUMNS - 70) < 45
    along = np.radians(degrees)
    south = (ROWS - 69.5) * np.cos(along) + (COLUMNS - 70) * np.sin(along)
    across = np.abs((COLUMNS - 70) * np.cos(along) - (ROWS - 69.5) * np.sin(along))
    plain = 2 + rotate(bumps(seed, 0.3), degrees, reshape=False, mode="reflect")
    turned = 100 - 0.02 * (south + 69.5) + 0.2 * across + plain * (across > 0.75)
    edge = (np.minimum(ROWS, COLUMNS) == 0) & (south < 0)
    entry = np.unravel_index(np.where(edge, across, np.inf).argmin(), ROWS.shape)
    found = index(turned, inflows=features(centre(*entry, CELL), area_km2=[900.0]))
    back = rotate(found, -degrees, reshape=False, order=1)
    assert changed(back[middle], index(heights, inflows=river(900))[middle]) < 0.05


@few
@given(st.floats(30, 200), st.floats(2, 20))
def test_2_a_round_island_is_round(radius, slope):
    """Its sides rise 1 in `slope`, on cells of 3 m."""
    from_middle = 3 * np.hypot(ROWS - 70, COLUMNS - 70)
    heights = 50 + np.clip((radius - from_middle) / (slope + 1), 0, 9)
    found = index(heights, 3, water=raster(from_middle >= radius, 3), drop=0)
    for ring in (0.5, 0.75):
        cells = np.abs(from_middle - ring * radius) < 1.5
        metres = -8 * np.log(found[cells]) - heights[cells]
        assert np.ptp(metres) < 0.5


@few
@given(SEEDS)
def test_3_the_sea_may_be_a_level_a_bed_or_no_data(seed):
    sea = COLUMNS < 58
    drawings = 0, -1.8, -0.5 - 0.4 * (58 - COLUMNS) + bumps(seed, 0.1), np.nan
    first, *others = (index(np.where(sea, each, coast(seed)), place=COAST) for each in drawings)
    for found in (first, *others):
        np.testing.assert_array_equal(np.isnan(found), sea)
        assert changed(found[~sea], first[~sea]) < 0.01
    assert (first[:, 58:90] > INDEX_BREAKS[2]).all()


@few
@given(SEEDS, st.integers(60, 80))
def test_3_the_sea_may_be_cut_away(seed, left):
    heights = np.where(COLUMNS < 58, 0, coast(seed))
    cut = index(heights[:, left:], place=COAST | {"west": COAST["west"] + left * CELL})
    assert np.abs(8 * np.log(cut / index(heights, place=COAST)[:, left:])).max() < 1


@few
@given(SEEDS, st.integers(30, 60), st.integers(10, 75))
def test_3_with_its_surroundings_a_cut_keeps_its_classes(seed, top, left):
    """The valley has its head on the grid. Its river may be cut off too."""
    heights, window = valley(seed) + 3 * np.maximum(15 - ROWS, 0), np.s_[top:120, left:130]
    whole = raster(heights, CELL)
    expected = index(heights)[window]
    found = factors(whole[window], names=["floodplain_index"], surroundings=whole).factors
    assert changed(found["floodplain_index"], expected) < 0.05


@fewer
@given(SEEDS, AREAS)
def test_4_high_ground_is_not_rated_above_low_ground_whatever_the_record(seed, area):
    """The record has the terrace flooded, and the bank below it dry."""
    heights = 100 - 0.02 * ROWS + np.minimum(0.01 * ACROSS, 6) + 0.001 * ACROSS
    stack = factors(raster(heights, CELL), inflows=river(area)).factors
    flooded = (ACROSS > 600) & (ACROSS < 1500) & (bumps(seed, 1) > 0)
    mapped = predict(fitted(stack, flooded), stack).prediction.to_numpy()
    for found in (stack["floodplain_index"].to_numpy(), mapped):
        assert (np.diff(found[5:-5, 70:110], axis=1) <= 1e-6).all()


@fewer
@given(SEEDS, st.sampled_from(["whole", "north", "patches"]))
def test_5_a_record_is_no_worse_than_terrain_on_land_that_it_never_saw(seed, surveyed):
    heights = valley(seed)
    flooded = heights - heights[:, 70:71] + bumps(seed + 1, 0.7) < 5
    known = {"whole": True, "north": ROWS < 70, "patches": bumps(seed + 2, 1, 10) > 0}[surveyed]
    stack = factors(raster(heights, CELL), inflows=river(900)).factors
    unseen = ROWS // 35 % 2 == 1
    record = np.where(unseen, np.nan, flooded & known)
    found = predict(fitted(stack, record), stack).prediction, stack["floodplain_index"]
    error, alone = (1 - roc_auc_score(flooded[unseen], each.to_numpy()[unseen]) for each in found)
    assert error < 1.1 * alone


@fewer
@given(SEEDS)
def test_5_where_terrain_is_a_poor_guide_a_whole_survey_is_nearly_as_good_as_trees(seed):
    """On this prairie it is the clay that floods."""
    clay = bumps(seed, 1, 6)
    layers = {"clay": raster(clay, CELL)}
    stack = factors(raster(valley(seed, 0.001), CELL), inflows=river(900), layers=layers).factors
    floods = raster(clay + bumps(seed + 1, 0.5) > 0.8, CELL)
    ours, trees = (
        1 - cross_validate(stack, floods, learner=each, folds=3).scores["auc"]
        for each in ("anchored", "xgboost")
    )
    assert ours < 1.5 * trees


@fewer
@given(SEEDS, st.floats(4, 12))
def test_6_land_that_more_likely_flooded_than_not_is_at_least_high(seed, depth):
    """The river is far larger than terrain knows."""
    heights = valley(seed)
    flooded = heights - heights[:, 70:71] + bumps(seed + 1, 0.5) < depth
    stack = factors(raster(heights, CELL), inflows=river(0)).factors
    classes = classify(predict(fitted(stack, flooded), stack).prediction).classes.to_numpy()
    for code in {1, 2, 3} & set(classes.flat):
        assert flooded[classes == code].mean() < 0.5
    assert np.mean(classes[flooded] >= 4) >= 0.5


@pytest.mark.slow
def test_6_a_study_and_a_chain_have_the_same_classes_with_a_record_and_without():
    heights = valley(0)
    dem, floods = raster(heights, CELL), raster(heights - heights[:, 70:71] < 5, CELL)
    alone, recorded = (study(dem, each, inflows=river(900), draws=0) for each in (None, floods))
    stack = factors(dem, inflows=river(900)).factors
    chained = classify(predict(fitted(stack, floods.to_numpy()), stack).prediction)
    assert alone.scores["breaks"] == recorded.scores["breaks"] == chained.breaks
    assert alone.classes.attrs["description"] == chained.classes.attrs["description"]
    assert np.mean(chained.classes != recorded.classes) < 0.05
