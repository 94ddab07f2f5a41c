"""The short cuts that prediction takes, each against a library that takes none."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor

from overbank_flood.modelling.applicability import ApplicabilityDomain
from overbank_flood.modelling.learners.tree_order import FEWEST_SPLITS
from overbank_flood.modelling.learners.trees import Tree, Trees


@pytest.mark.parametrize("count", [1, 45, 1024, 2500])
def test_a_row_is_applicable_just_if_a_sample_is_within_reach(count):
    generator = np.random.default_rng(count)
    # With whole numbers, no distance is a rounding error away from the threshold.
    samples = generator.integers(0, 30, (count, 4)).astype(np.float32)
    rows = np.r_[samples[:99], generator.integers(-2, 32, (5003, 4))].astype(np.float32)
    weights, limits = np.float32([1, 2, 0, 1]), np.float32([[0] * 4, [30] * 4])
    domain = ApplicabilityDomain(samples, weights, np.float32(2.5), *limits)
    expected = cdist(rows * weights, samples * weights).min(axis=1) <= 2.5
    expected &= ((rows >= 0) & (rows <= 30)).all(axis=1)
    assert 0 < expected.sum() < len(rows)
    np.testing.assert_array_equal(domain.covers(rows), expected)


@pytest.mark.parametrize(("depth", "sorts"), [(3, False), (9, True)])
@pytest.mark.parametrize("spread", [0, 0.01, 3])
def test_trees_on_rows_that_span_none_few_or_all_of_their_thresholds(depth, sorts, spread):
    generator = np.random.default_rng(depth)
    known = generator.normal(size=(2000, 3))
    forest = ExtraTreesRegressor(40, max_depth=depth, random_state=0).fit(known, known.sum(axis=1))
    grown = [
        Tree(
            *(tree.children_left, tree.children_right, tree.feature, tree.threshold),
            *(tree.value.ravel() / 40, tree.n_node_samples),
        )
        for tree in (each.tree_ for each in forest.estimators_)
    ]
    trees = Trees.join(grown, 0, logistic=False)
    assert (np.count_nonzero(trees.left >= 0) >= FEWEST_SPLITS) == sorts
    rows = generator.normal([0.3, -9, 0.5], spread, (2500, 3)).astype(np.float32)
    np.testing.assert_allclose(trees(rows), forest.predict(rows), atol=1e-9)
