"""The built-in learners. Listing them imports none of their libraries."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from overbank.api import Learner


def _lazy(path: str) -> Callable[[Any], Any]:
    module, _, function = path.partition(".")
    return lambda given: getattr(import_module(f"{__name__}.{module}"), function)(given)


LEARNERS = [
    Learner(
        "logistic",
        _lazy("linear.fit_logistic"),
        _lazy("linear.load"),
        "Logistic regression on standardised factors.",
        tasks=("classification",),
    ),
    Learner(
        "random-forest",
        _lazy("ensembles.fit_forest"),
        _lazy("trees.load"),
        "A random forest of 200 trees.",
    ),
    Learner(
        "xgboost",
        _lazy("boosted.fit"),
        _lazy("boosted.load"),
        "Gradient-boosted trees from XGBoost.",
    ),
]
