"""Samples and frequency ratios must not depend on the tiling."""

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist

from overbank.api.tiles import from_windows
from overbank_flood import factors, frequency_ratio, sample
from overbank_flood.sampling import pool
from overbank_flood.sampling.labels import mapped_cells
from overbank_flood.sampling.marked_cells import MarkedCells
from tests.support import cell_box, features, in_tiles, raster, stack, tiled

SHAPE = 37, 45
sides, seeds = st.integers(9, 44), st.integers(0, 10**6)


def land_and_floods(seed):
    """Simulated layers with gaps, a raster of floods with gaps, and a record with dry places."""
    generator = np.random.default_rng(seed)
    height, soil, aspect = generator.random((3, *SHAPE))
    height[:5], soil[:3], aspect[:3] = np.nan, np.nan, np.nan
    layers = stack(height=height, soil=np.floor(3 * soil), aspect=360 * aspect)
    layers["soil"].attrs |= {"kind": "categorical", "labels": '{"0": "a", "1": "b", "2": "c"}'}
    layers["aspect"].attrs["kind"] = "circular"
    patches = ndimage.uniform_filter(generator.random(SHAPE), 5) > 0.56
    seen = raster(np.where(generator.random(SHAPE) < 0.1, np.nan, patches))
    listed = features(cell_box(2, 3, 9, 12), cell_box(20, 8, 31, 30), flooded=["yes", "no"])
    return layers, seen, listed


@given(st.integers(1, 44), seeds, st.floats(0, 1))
@settings(max_examples=15)
def test_marked_cells_are_those_that_numpy_lists(side, seed, share):
    generator = np.random.default_rng(seed)
    marked = generator.random((11, 17)) < share
    listed = np.flatnonzero(marked)
    ranks = generator.permutation(len(listed))[:40]
    with in_tiles(side):
        cells = MarkedCells.of(tiled(marked))
        assert len(cells) == len(listed)
        np.testing.assert_array_equal(cells[ranks], listed[ranks])


@given(seeds, st.integers(0, 70), st.integers(0, 90))
def test_a_draw_by_rank_is_a_draw_from_the_list_of_cells(seed, scored, most):
    parts = [np.arange(0, 90, 3), np.empty(0, int), np.arange(1, 100, 2)]
    cells, generator = np.r_[parts[0], 200 + parts[2]], np.random.default_rng(seed)
    first = generator.choice(cells, scored, replace=False, shuffle=False)
    rest = np.setdiff1d(cells, first)
    more = generator.choice(rest, np.clip(most - scored, 0, len(rest)), False, shuffle=False)
    found = pool._draw(parts, 100, scored, most, np.random.default_rng(seed))
    assert [each.tolist() for each in found] == [first.tolist(), more.tolist()]


@given(sides, seeds, st.sampled_from(["random", "buffer", "all-cells"]))
@settings(max_examples=8)
def test_any_tiling_gives_the_same_samples(side, seed, sampler):
    layers, seen, listed = land_and_floods(seed)
    inputs = {"sampler": sampler, "seed": seed, "max_floods": 60}
    inputs |= {"sampler_parameters": {"distance": 70} if sampler == "buffer" else None}
    inputs |= {"surveyed": features(cell_box(0, 2, 35, 45)), "water": raster(np.eye(*SHAPE))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "SCORED_FLOODS", 30)
        patch.setattr(pool, "SCORED_OTHERS", 200)
        patch.setattr(pool, "MOST_DRY", 20)
        expected = sample(layers, [seen, listed], **inputs).samples
        with in_tiles(side):
            found = sample(tiled(layers), [tiled(seen), listed], **inputs).samples
    pd.testing.assert_frame_equal(found, expected)


@given(sides, seeds)
@settings(max_examples=4)
def test_any_tiling_gives_the_same_frequency_ratios(side, seed):
    layers, seen, _ = land_and_floods(seed)
    expected = frequency_ratio(layers, seen)
    with in_tiles(side):
        found = frequency_ratio(tiled(layers), seen)
        np.testing.assert_array_equal(found.index, expected.index)
    pd.testing.assert_frame_equal(found.table, expected.table)


def test_the_outlines_of_many_floods_keep_a_buffer_as_clear_as_all_their_cells(monkeypatch):
    layers = stack(a=np.zeros(SHAPE))
    floods = features(cell_box(18, 20, 19, 21).buffer(250), cell_box(0, 0, 6, 9))
    inputs = {"sampler": "buffer", "sampler_parameters": {"distance": 100}, "ratio": 100}
    expected = sample(layers, floods, **inputs).samples
    monkeypatch.setattr(pool, "MOST_PLACES", 10)
    with in_tiles(16):
        found = sample(tiled(layers), floods, **inputs).samples
    pd.testing.assert_frame_equal(found, expected)
    wet, dry = (shapely.get_coordinates(found.geometry[found["label"] == k]) for k in (1, 0))
    assert 100 < cdist(wet, dry).min() < 130


def test_elevation_alone_says_which_derived_cells_are_mapped():
    heights = np.add(*np.indices(SHAPE), dtype=float)
    heights[:9] = np.nan
    layers = factors(raster(heights + 100), names=["slope", "elevation"]).factors
    unread = from_windows(lambda _: pytest.fail("slope was read"), SHAPE, np.float32)
    layers["slope"] = layers["slope"].copy(data=unread)
    layers["own"] = raster(np.where(np.indices(SHAPE)[0] == 2, 1, np.nan))
    assert np.flatnonzero(mapped_cells(layers).all(axis=1)).tolist() == [2, *range(9, 37)]
