"""Learners' settings, as JSON can write them."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

from overbank.api import InputError
from overbank_flood import predict, train
from overbank_flood.modelling.learners import xgboost

NAMES = [*"abcd"]


def scores(samples, learner, parameters):
    model = train(
        samples, learner=learner, parameters=parameters, names=NAMES, folds=0, seed=1
    ).model
    return predict(model, samples).prediction["prediction"].to_numpy()


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"tree_method": "exact", "gamma": 0.1}, {}),
        ({"tree_method": "exact", "gamma": 5}, {}),
        ({"monotone_constraints": [1, 0, 0, -1]}, {"monotone_constraints": "(1,0,0,-1)"}),
        ({"interaction_constraints": [[0], [1, 2]]}, {"interaction_constraints": "[[0], [1, 2]]"}),
        ({"n_estimators": 1e1}, {"n_estimators": 10}),
    ],
)
def test_xgboost_predicts_as_its_library_does(samples, given, meant):
    reference = XGBClassifier(**xgboost.DEFAULTS | given | meant, random_state=1)
    reference.fit(samples[NAMES].to_numpy(), samples["label"])
    expected = reference.predict_proba(samples[NAMES].to_numpy())[:, 1]
    np.testing.assert_allclose(scores(samples, "xgboost", given), expected, atol=1e-5)


def test_class_weights_may_have_text_for_keys(samples):
    found = scores(samples, "random-forest", {"class_weight": {"0": 1, "1": 5}, "n_estimators": 9})
    reference = RandomForestClassifier(9, class_weight={0: 1, 1: 5}, random_state=1)
    reference.fit(samples[NAMES], samples["label"])
    np.testing.assert_allclose(found, reference.predict_proba(samples[NAMES])[:, 1], atol=1e-6)
    for learner in ("logistic", "svm"):
        weighted = scores(samples, learner, {"class_weight": {"0": 1, "1": 5}})
        assert not np.allclose(weighted, scores(samples, learner, {}))


@pytest.mark.parametrize(
    ("learner", "parameters", "setting"),
    [
        *(
            (learner, {"n_estimators": count}, "n_estimators")
            for learner in ("xgboost", "random-forest", "gbdt", "adaboost")
            for count in (0, 1e8, 10**8)
        ),
        ("xgboost", {"num_parallel_tree": 1000}, "num_parallel_tree"),
        ("xgboost", {"monotone_constraints": [1]}, "monotone_constraints has 1 values for 4"),
        ("stacking", {"cv": 10**6}, "cv"),
        ("stacking", {"estimators": ["knn"] * 1000}, "estimators"),
        ("stacking", {"estimators": {"gbdt": {"n_estimators": 10**8}}}, "n_estimators"),
        ("mlp", {"hidden_layer_sizes": [20000, 20000]}, "hidden_layer_sizes"),
        ("mlp", {"hidden_layer_sizes": 10**9}, "hidden_layer_sizes"),
        ("svm", {"kernel": "poly", "degree": 10**6}, "degree"),
        ("logistic", {"class_weight": {"wet": 2}}, "class_weight"),
    ],
)
def test_a_setting_that_would_run_away_is_refused_by_name(samples, learner, parameters, setting):
    with pytest.raises(InputError, match=f"parameters: .*{setting}"):
        scores(samples, learner, parameters)
