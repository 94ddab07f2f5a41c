"""Fits that are shared, and fits on any number of cores, give the same answers."""

import pickle
import time
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from overbank.api import Learner, Training
from overbank_flood import compare, train
from overbank_flood.modelling import fit_cache
from overbank_flood.modelling.fit_cache import FitCache
from overbank_flood.modelling.learners import ensembles
from overbank_flood.modelling.linear_algebra import one_blas_thread

TRAINING = Training(np.eye(4, dtype="f4"), np.arange(4), "regression", {}, 0, None, {}, print)


@pytest.fixture
def counted():
    fits = []

    def fit(training):
        fits.append(training)
        return {"number": np.array([len(fits)])}

    return Learner("counted", fit, None, "Counts its fits."), fits


@pytest.mark.parametrize(
    "change",
    [
        {"features": np.ones((4, 4), "f4")},
        {"target": np.ones(4, int)},
        {"groups": np.arange(4)},
        {"parameters": {"C": 2}},
        {"seed": 1},
        {"only_ranked": True},
        {"names": [*"abcd"]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_only_the_same_training_is_reused(counted, change):
    (learner, _), cache = counted, FitCache()
    trainings = TRAINING, replace(TRAINING, **change), replace(TRAINING, note=repr)
    assert [cache.fit(learner, each)["number"].item() for each in trainings] == [1, 2, 1]


def test_it_keeps_no_more_than_its_room_and_sends_nothing_to_workers(counted):
    (learner, fits), cache = counted, FitCache(most_bytes=8)
    for seed in (0, 1, 1):
        cache.fit(learner, replace(TRAINING, seed=seed))
    pickle.loads(pickle.dumps(cache)).fit(learner, TRAINING)
    cache.fit(learner, TRAINING)
    assert [each.seed for each in fits] == [0, 1, 1, 0]


def test_a_reused_fit_still_counts_as_training_time(monkeypatch):
    now, cache = [0], FitCache()
    monkeypatch.setattr(time, "perf_counter", lambda: now[-1])
    start = fit_cache.clock()
    for _ in range(2):
        cache.once("slow", TRAINING, lambda: now.append(now[-1] + 5))
    assert (now[-1], fit_cache.clock() - start) == (5, pytest.approx(10))


def test_a_comparison_fits_a_stacks_member_once_and_scores_it_as_alone(samples, monkeypatch):
    sizes, fit = [], ensembles.fit_forest
    monkeypatch.setattr(
        ensembles, "fit_forest", lambda given: sizes.append(len(given.target)) or fit(given)
    )
    few = {"n_estimators": 5}
    stack = {"stacking": {"parameters": {"estimators": {"random-forest": few}, "cv": 2}}}
    inputs = {"samples": samples, "names": [*"abcd"], "folds": 2}
    both = compare(variants={"random-forest": {"parameters": few}} | stack, **inputs).table
    assert sizes.count(250) == 2
    alone = compare(variants=stack, **inputs).table
    assert both.set_index("learner")["auc"]["stacking"] == alone["auc"].item()


def test_a_model_is_the_same_with_any_threads_in_blas(samples):
    models = []
    for threads in (1, 3):
        with threadpool_limits(threads, "blas"):
            models.append(train(samples, learner="lssvm", names=[*"abcd"], folds=0).model)
    np.testing.assert_array_equal(*(model.arrays["weights"] for model in models))


def test_blas_gets_its_threads_back_when_the_last_fit_ends():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
