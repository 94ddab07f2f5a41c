import numpy as np
import pytest

from overbank_flood import factors, flow, hand
from tests.support import in_tiles, raster

ROW, COLUMN = np.indices((300, 61))
RIVER = 30


def valley(fall=0.01):
    """Simulated, in 2 m cells: a V whose river runs south."""
    return np.float32(50 - 2 * fall * ROW + 0.15 * np.abs(COLUMN - RIVER))


def with_road(heights, row, above_river):
    """A level embankment, with a crest 10 m wide and sides of 1 in 2."""
    crest = heights[row, RIVER] + above_river
    return np.float32(np.maximum(heights, crest - np.maximum(np.abs(ROW - row) - 2, 0)))


def heights_above_river(heights, **inputs):
    return hand(raster(heights, 2), stream_area=0.002, **inputs).hand.to_numpy()


def test_a_road_leaves_the_valley_behind_it_as_it_would_be_without():
    dammed, behind = with_road(valley(), 200, 3), np.s_[150:190, 10:51]
    expected = heights_above_river(valley())[behind]
    assert expected[:, 0] == pytest.approx(3, abs=0.01)
    np.testing.assert_array_equal(heights_above_river(dammed)[behind], expected)
    assert heights_above_river(dammed, depressions="fill")[behind].mean() < expected.mean() / 4


def test_the_trench_is_one_cell_wide_and_on_the_river():
    dammed = with_road(valley(), 200, 3)
    cut = flow(raster(dammed, 2), depressions="breach").filled.to_numpy() < dammed
    assert cut[198:203].sum(axis=1).tolist() == [1] * 5
    assert np.abs(COLUMN[cut] - RIVER).max() <= 3


def test_roads_that_a_higher_one_drowns_are_cut_too_on_a_noisy_level_river():
    bed = valley(0.0002) + np.random.default_rng(0).normal(0, 0.05, ROW.shape)
    bed[0] += 5  # or the lake would spill over the northern edge
    dammed = with_road(with_road(with_road(bed, 70, 1.5), 150, 2.5), 230, 3.5)
    drained = flow(raster(dammed, 2), depressions="breach").filled.to_numpy()
    assert (flow(raster(dammed, 2)).filled.to_numpy() - dammed)[100, RIVER] > 2
    assert (drained - dammed).max() < 0.5
    with in_tiles(64):
        np.testing.assert_array_equal(flow(raster(dammed, 2), depressions="breach").filled, drained)


def test_a_deep_quarry_is_filled_and_no_hill_is_cut_for_it(caplog):
    row, column = np.indices((200, 200))
    from_middle = 2 * np.hypot(row - 100, column - 100)
    heights = np.float32(np.where(from_middle < 60, 70, 100 - 0.02 * from_middle))
    found = flow(raster(heights, 2), depressions="breach").filled
    np.testing.assert_array_equal(found, flow(raster(heights, 2)).filled)
    assert "cut through" not in caplog.text


def test_coarse_cells_are_only_filled_and_the_depth_of_ponding_is_always_the_fills(caplog):
    dammed, names = with_road(valley(), 200, 3), ["fill_depth", "routing_surface"]
    coarse = factors(raster(dammed, 30), names=names).factors
    assert (coarse["routing_surface"].to_numpy() >= dammed).all()
    assert "cut through" not in caplog.text
    fine = factors(raster(dammed, 2), names=names).factors
    assert (fine["routing_surface"].to_numpy() < dammed).any()
    assert "Set depressions to fill" in caplog.text
    np.testing.assert_array_equal(fine["fill_depth"], coarse["fill_depth"])
