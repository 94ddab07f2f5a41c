"""scikit-learn's tree ensembles, fitted and then taken apart into arrays."""

from typing import Any

import numpy as np
from sklearn import ensemble

from overbank.api import Array, Training
from overbank_flood.compute import threads
from overbank_flood.modelling.learners.settings import configured
from overbank_flood.modelling.learners.trees import Tree, Trees


def fit_forest(training: Training) -> dict[str, Array]:
    classifies = training.task == "classification"
    forest = ensemble.RandomForestClassifier() if classifies else ensemble.RandomForestRegressor()
    forest = configured(forest, training, {"n_estimators": 200, "n_jobs": threads()})
    members = forest.fit(training.features, training.target).estimators_
    trees = [_tree(member, member.tree_.value[:, 0, -1] / len(members)) for member in members]
    return Trees.join(trees, 0, logistic=False).arrays


def _tree(member: Any, value: Array) -> Tree:
    nodes = member.tree_
    # The features are float32, so rounding a threshold down leaves every comparison as it was.
    rounded = nodes.threshold.astype(np.float32)
    threshold = np.where(rounded > nodes.threshold, np.nextafter(rounded, -np.inf), rounded)
    cover = nodes.weighted_n_node_samples
    return Tree(nodes.children_left, nodes.children_right, nodes.feature, threshold, value, cover)
