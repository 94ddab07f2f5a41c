"""The rules by which a tree is grown, from scikit-learn's settings."""

from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np

from overbank.api import Array
from overbank_flood.modelling.learners.cart_criteria import CRITERIA


class Rules(NamedTuple):
    """A decision tree's settings, with shares turned into counts."""

    criterion: int
    at_random: bool
    max_depth: int
    max_features: int
    max_leaf_nodes: int
    """0 for no limit. With a limit, the best splits are made first."""
    min_samples_split: int
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    monotonic: Array

    @classmethod
    def of(cls, estimator: Any, rows: int, width: int) -> Self:
        """From a scikit-learn tree or forest."""
        estimator._validate_params()
        named = {None: width, "sqrt": int(np.sqrt(width)), "log2": int(np.log2(width))}
        features = named.get(estimator.max_features, estimator.max_features)
        split, leaf = (
            min(ceil(each * rows) if isinstance(each, float) else int(each), rows + 1)
            for each in (estimator.min_samples_split, estimator.min_samples_leaf)
        )
        monotonic = np.zeros(width) if estimator.monotonic_cst is None else estimator.monotonic_cst
        if np.shape(monotonic) != (width,) or not np.isin(monotonic, (-1, 0, 1)).all():
            raise ValueError(f"monotonic_cst must give -1, 0 or 1 for each of {width} columns")
        return cls(
            criterion=CRITERIA[estimator.criterion],
            at_random=getattr(estimator, "splitter", "best") == "random",
            max_depth=int(min(estimator.max_depth or rows, rows)),
            max_features=int(
                np.clip(features * width if isinstance(features, float) else features, 1, width)
            ),
            max_leaf_nodes=int(min(estimator.max_leaf_nodes or 0, rows)),
            min_samples_split=max(split, 2 * leaf),
            min_samples_leaf=leaf,
            min_weight_fraction_leaf=float(estimator.min_weight_fraction_leaf),
            min_impurity_decrease=float(estimator.min_impurity_decrease),
            monotonic=np.array(monotonic, np.int8),
        )
