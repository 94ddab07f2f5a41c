"""The compiled evaluators against the libraries, on awkward shapes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from overbank import formats
from overbank.api import Learner
from overbank.core.types import STACK
from overbank.engine.registry import installed
from overbank.engine.runner import Runner
from overbank_flood import explain, predict, train
from overbank_flood.modelling import tree_shapley
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.learners.lssvm import LSSVMRegressor
from tests.support import stack

SHAPES = st.integers(0, 10**6), st.sampled_from([1, 3, 40]), st.sampled_from([1, 33, 1024, 2500])


def problem(seed, width, rows, levels=None):
    """Training rows, their target, and rows to predict that include some of them."""
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(900 + rows, width)).astype(np.float32)
    values = np.round(values * levels) if levels else values
    target = values[:900, 0] * values[:900, -1] + generator.normal(size=900)
    return values[:900], np.round(target) if levels else target, values[895 : 895 + rows]


def predictor(features, target, learner, **parameters):
    table = pd.DataFrame(features).rename(columns="f{:02}".format).assign(depth=target)
    model = train(table, target="depth", learner=learner, parameters=parameters, folds=0).model
    return FittedModel.open(model, installed()).predictor


@settings(max_examples=30)
@given(*SHAPES, st.sampled_from([None, 1]), st.sampled_from([0, 0.01, 1e9]))
def test_trees_of_any_shape_and_their_shap_values(seed, width, rows, levels, pruning):
    features, target, unseen = problem(seed, width, rows, levels)
    parameters = {"n_estimators": 5, "ccp_alpha": pruning, "max_features": 1}
    theirs = RandomForestRegressor(**parameters, random_state=0).fit(features, target)
    ours = predictor(features, target, "random-forest", **parameters)
    np.testing.assert_allclose(ours(unseen), theirs.predict(unseen), atol=1e-12)
    np.testing.assert_array_equal(ours(unseen)[:1], ours(unseen[:1]))
    values, base = tree_shapley.explain(ours, unseen[:40])
    np.testing.assert_allclose(base + values.sum(axis=1), ours(unseen[:40]), atol=2e-5)
    expected = shap.TreeExplainer(theirs).shap_values(unseen[:3], check_additivity=False)
    np.testing.assert_allclose(values[:3], expected, atol=2e-5)


@settings(max_examples=15)
@given(*SHAPES, st.sampled_from([1, 7, 200]))
def test_neighbours(seed, width, rows, count):
    features, target, unseen = problem(seed, width, rows)
    scale = StandardScaler().fit(features.astype(float)).transform
    theirs = KNeighborsRegressor(count, weights="distance", algorithm="kd_tree")
    expected = theirs.fit(scale(features.astype(float)), target).predict(
        scale(unseen.astype(float))
    )
    np.testing.assert_allclose(
        predictor(features, target, "knn", n_neighbors=count)(unseen), expected, atol=1e-8
    )


@pytest.mark.parametrize("width", [1, 3, 40])
@pytest.mark.parametrize(
    ("learner", "estimator", "parameters"),
    [
        ("svm", SVR, {"kernel": "sigmoid", "gamma": 0.01, "coef0": -1, "tol": 1e-7}),
        ("lssvm", LSSVMRegressor, {"C": 1}),
        ("lssvm", LSSVMRegressor, {"C": 1e7, "gamma": 0.01}),
        ("lssvm", LSSVMRegressor, {"C": 1e3, "kernel": "poly"}),
    ],
)
def test_kernel_machines_even_badly_conditioned(width, learner, estimator, parameters):
    features, target, unseen = problem(0, width, 333)
    unseen = np.vstack([unseen, np.full((1, width), 6, np.float32)])
    scale = StandardScaler().fit(features.astype(float)).transform
    expected = (
        estimator(**parameters)
        .fit(scale(features.astype(float)), target)
        .predict(scale(unseen.astype(float)))
    )
    np.testing.assert_allclose(
        predictor(features, target, learner, **parameters)(unseen), expected, atol=1e-4
    )


def test_a_third_partys_learner_maps_stacks_and_is_explained(samples):
    def fit(training):
        return {"middle": np.median(training.features[:, 0], keepdims=True)}

    def load(saved):
        return lambda features: 1.0 * (features[:, 0] > saved.arrays["middle"])

    learners = installed().learners | {"split": Learner("split", fit, load, "")}
    run = Runner(replace(installed(), learners=learners)).run
    inputs = {"samples": samples, "names": ["a", "b"], "folds": 0}
    model = run(train, inputs | {"learner": "split"}).outputs.model
    layers = stack(a=[-1, 1], b=[0, 0])
    assert run(predict, {"model": model, "factors": layers}).outputs.prediction.values.tolist() == [
        [0, 1]
    ]
    assert run(explain, {"model": model, "samples": samples}).outputs.importance[
        "share"
    ].tolist() == [1, 0]
    stacked = run(train, inputs | {"learner": "stacking", "parameters": {"estimators": "split"}})
    assert "0/split/middle" in stacked.outputs.model.arrays


@pytest.mark.parametrize("name", ["factors", "factors.tif"])
def test_our_own_files_are_mapped_a_window_at_a_time(samples, tmp_path, name):
    layers = stack(
        **dict(zip("ab", np.random.default_rng(0).normal(size=(2, 150, 131)), strict=True))
    )
    formats.write(layers, STACK, tmp_path / name)
    opened = formats.read(formats.Source(tmp_path / name), [STACK])
    assert "values with dtype=float32" in repr(opened["a"])
    for key in (np.s_[5:99:7, ::-2], np.s_[3, 4:], np.s_[:0]):
        np.testing.assert_array_equal(opened["b"][key], layers["b"][key])
    model = train(samples, names=["a", "b"], folds=0).model
    assert predict(model, tmp_path / name).prediction.equals(predict(model, layers).prediction)
