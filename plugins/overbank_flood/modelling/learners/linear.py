"""Linear models, stored as weights on the factors in their own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from overbank.api import Array, Saved, Training
from overbank_flood.modelling.learners.scaling import Scaling
from overbank_flood.modelling.learners.settings import configured


@dataclass(frozen=True)
class Linear:
    weights: Array
    intercept: float
    logistic: bool

    def __call__(self, features: Array) -> Array:
        total = np.full(len(features), self.intercept)
        for weight, column in zip(self.weights, features.T, strict=True):
            total += weight * column
        return np.asarray(expit(total) if self.logistic else total)


def fit_logistic(training: Training) -> dict[str, Array]:
    from sklearn.linear_model import LogisticRegression

    defaults = {"solver": "newton-cholesky", "tol": 1e-8}
    return _fit(configured(LogisticRegression(), training, defaults), training)


def load(saved: Saved) -> Linear:
    arrays = saved.arrays
    return Linear(arrays["weights"], arrays["intercept"].item(), saved.task == "classification")


def _fit(estimator: Any, training: Training) -> dict[str, Array]:
    scaling = Scaling.learn(training.features)
    estimator.fit(scaling(training.features), training.target)
    weights = np.ravel(estimator.coef_) / scaling.scale
    return {
        "weights": weights,
        "intercept": np.ravel(estimator.intercept_) - weights @ scaling.centre,
    }
