"""The built-in learners. Listing them imports none of their libraries."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from overbank.api import Learner


def _lazy(path: str) -> Callable[[Any], Any]:
    module, _, function = path.partition(".")
    return lambda given: getattr(import_module(f"{__name__}.{module}"), function)(given)


def _learner(
    name: str, title: str, fit: str, load: str, description: str, **space: list[Any]
) -> Learner:
    return Learner(name, _lazy(fit), _lazy(load), description, space=space, title=title)


LEARNERS = [
    _learner(
        "anchored",
        "Terrain-anchored boosted trees",
        "correction.fit",
        "anchored.load",
        "The floodplain index, as corrected by the record wherever that holds on other land.",
        max_depth=[3, 4, 6],
        learning_rate=[0.1, 0.3, 0.5],
    ),
    Learner(
        "logistic",
        _lazy("linear.fit_logistic"),
        _lazy("linear.load"),
        "Logistic regression on standardised factors.",
        title="Logistic regression",
        tasks=("classification",),
        space={"alpha": [0.01, 0.1, 1.0, 10.0, 100.0]},
    ),
    _learner(
        "lasso",
        "Lasso regression",
        "linear.fit_lasso",
        "linear.load",
        "A linear or logistic model whose L1 penalty drops weak factors.",
        alpha=[0.0001, 0.001, 0.01, 0.1, 1.0],
    ),
    _learner(
        "knn",
        "Nearest neighbours",
        "neighbours.fit",
        "neighbours.load",
        "The nearest samples, weighted by their nearness.",
        n_neighbors=[5, 11, 23, 47],
    ),
    _learner(
        "svm",
        "Support vector machine",
        "svm.fit_svm",
        "kernels.load",
        "A support vector machine.",
        C=[1.0, 10.0, 100.0],
        gamma=[0.01, 0.03, 0.1],
    ),
    _learner(
        "lssvm",
        "Least-squares support vector machine",
        "svm.fit_lssvm",
        "kernels.load",
        "A least-squares support vector machine.",
        C=[0.1, 1.0, 10.0, 100.0],
        gamma=[0.01, 0.03, 0.1],
    ),
    _learner(
        "random-forest",
        "Random forest",
        "ensembles.fit_forest",
        "trees.load",
        "A random forest of 200 trees.",
        max_depth=[8, 16, 32],
        min_samples_leaf=[1, 3, 10],
    ),
    _learner(
        "adaboost",
        "AdaBoost",
        "ensembles.fit_adaboost",
        "ensembles.load_adaboost",
        "Adaptive boosting of small trees.",
        estimator__max_depth=[1, 2, 4],
        learning_rate=[0.1, 0.5, 1.0],
    ),
    _learner(
        "gbdt",
        "Gradient-boosted trees",
        "ensembles.fit_gbdt",
        "trees.load",
        "Gradient-boosted trees from scikit-learn.",
        max_depth=[2, 3, 5],
        learning_rate=[0.03, 0.1, 0.3],
    ),
    _learner(
        "xgboost",
        "XGBoost",
        "xgboost.fit",
        "xgboost.load",
        "Gradient-boosted trees from XGBoost.",
        max_depth=[3, 5, 7],
        learning_rate=[0.02, 0.05, 0.15],
    ),
    _learner(
        "mlp",
        "Neural network",
        "mlp.fit",
        "mlp.load",
        "A small neural network, stopped early.",
        hidden_layer_sizes=[[32], [64, 32], [128, 64]],
        alpha=[0.0001, 0.01, 1.0],
    ),
    _learner(
        "stacking",
        "Stacked ensemble",
        "stacking.fit",
        "stacking.load",
        "Several learners, combined by another that learns from their out-of-fold predictions.",
    ),
]
