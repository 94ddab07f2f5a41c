"""Fitting kernel machines. Platt's method turns a classifier's margin into log-odds."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR

from overbank.api import Array, InputError, Training, require_memory
from overbank_flood.modelling.folds import held_out, inner_folds
from overbank_flood.modelling.learners.kernels import KERNELS, Machine
from overbank_flood.modelling.learners.lssvm import LSSVMClassifier, LSSVMRegressor
from overbank_flood.modelling.learners.scaling import Scaling
from overbank_flood.modelling.learners.settings import configured, own_setting

# Time to fit grows as the square or cube of the samples, and each one kept slows the mapping.
MAX_SAMPLES = 4000
PLATT_FOLDS = 3


def fit_svm(training: Training) -> dict[str, Array]:
    return _fit(SVC() if training.task == "classification" else SVR(), _thinned(training, "svm"))


def fit_lssvm(training: Training) -> dict[str, Array]:
    training = _thinned(training, "lssvm")
    require_memory("parameters", (len(training.target),) * 2, 24)
    return _fit(
        LSSVMClassifier() if training.task == "classification" else LSSVMRegressor(), training
    )


def _thinned(training: Training, name: str) -> Training:
    most, training = own_setting(training, "max_samples", MAX_SAMPLES, least=10)
    count = len(training.target)
    if count <= most:
        return training
    training.note(f"{name} is fitted on at most {most:,} samples; its max_samples raises that.")
    shuffled = np.random.default_rng(training.seed).permutation(count)
    by_target = shuffled[np.argsort(training.target[shuffled], kind="stable")]
    return training.rows(np.sort(by_target[np.linspace(0, count - 1, most).astype(int)]))


def _fit(estimator: Any, training: Training) -> dict[str, Array]:
    estimator = configured(estimator, training, {}, ("probability", "decision_function_shape"))
    if estimator.kernel not in KERNELS:
        raise InputError("parameters", f"kernel must be one of {', '.join(KERNELS)}")
    scaling = Scaling.learn(training.features)
    features = scaling(training.features)
    if estimator.gamma in ("scale", "auto"):
        spread = features.var() if estimator.gamma == "scale" else 1
        estimator.gamma = 1 / (features.shape[1] * (spread or 1))

    def machine(rows: Array | slice) -> Machine:
        fitted = clone(estimator).fit(features[rows], training.target[rows])
        return Machine(
            scaling,
            fitted.support_vectors_,
            np.ravel(fitted.dual_coef_),
            np.ravel(fitted.intercept_).item(),
            **{name: getattr(estimator, name) for name in ("kernel", "gamma", "coef0", "degree")},
            logistic=False,
        )

    whole = machine(slice(None))
    if training.task == "regression" or training.only_ranked:
        return whole.arrays
    margins = held_out(
        inner_folds(training, PLATT_FOLDS),
        lambda held: machine(~held).margin(training.features[held]),
    )
    scale = whole.margin(training.features).std() or 1
    slope, intercept = _platt(margins / scale, training.target)
    return whole.rescaled(slope / scale, intercept).arrays


def _platt(margins: Array, labels: Array) -> tuple[float, float]:
    """The slope and intercept of the log-odds.

    A machine that memorises has tiny margins out of fold; the penalty keeps those from being
    stretched to fit, which would make it sure of the samples that it memorised.
    """
    floods = labels.sum()
    soft = np.where(labels, (floods + 1) / (floods + 2), 1 / (len(labels) - floods + 2))
    fit = LogisticRegression(alpha=0.1).fit(
        np.tile(margins, 2)[:, np.newaxis],
        np.repeat([1, 0], len(labels)),
        sample_weight=np.r_[soft, 1 - soft],
    )
    # A machine with no skill out of fold gives a level map, and not one turned upside down.
    return max(fit.coef_.item(), 1e-3), fit.intercept_.item()
