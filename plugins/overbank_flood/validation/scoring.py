"""A method's honest scores, beside its baselines and the more flattering kinds of score."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from overbank.api import Array, Document, Features, Table
from overbank_flood.modelling import metrics
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.modelling.trial import Run, Trial, cross_validate
from overbank_flood.validation.holdout import hold_out

LOWLAND_HAND = 10


def assess(
    trial: Trial,
    plain: Trial,
    method: Method,
    hand: Array | None,
    progress: Callable[[float], None],
) -> tuple[Document, Table, Features]:
    """The scores, the curves and the held-out cells. `plain` samples for the baseline."""
    logistic = Method("logistic", {}, method.names, method.seed, method.context)
    runs = [
        Run(trial, trial.headline, [method]),
        Run(trial, trial.shuffled, [method]),
        Run(plain, trial.headline, [logistic]),
    ]
    (blocks,), (between,), (linear,) = cross_validate(runs, progress)
    baselines = {"logistic": linear.scores}
    if hand is not None:
        baselines["hand"] = np.nan_to_num(-hand, nan=-np.inf)
    (own,) = hold_out(trial, [method])

    def summary(scores: Array) -> Document:
        return trial.ranking(scores).scores() | _lowland(scores, trial.target, hand)

    assert trial.blocks
    scores = trial.measure(blocks.scores) | summary(blocks.scores)
    scores |= {
        "auc_interval": trial.interval(blocks.scores),
        "auc_by_fold": [fold["held_out"] for fold in blocks.folds],
        "auc_random": trial.ranking(between.scores).auc,
        "auc_own_samples": own.test["auc"],
        "own_samples": own.test,
        "baselines": {name: summary(values) for name, values in baselines.items()},
        "threshold": metrics.THRESHOLD,
        "prevalence": trial.prevalence,
        "folds": trial.headline.count,
        "block_size": trial.blocks.size,
        "cells_scored": trial.scored,
    }
    curves = [
        trial.ranking(values).curve().assign(model=name)
        for name, values in {"model": blocks.scores, **baselines}.items()
    ]
    points = trial.samples.table[: trial.scored][["label", "geometry"]]
    points = points.assign(fold=trial.headline.fold_of[: trial.scored] + 1, score=blocks.scores)
    points.attrs = {}
    return scores, pd.concat(curves, ignore_index=True), points.reset_index(drop=True)


def _lowland(scores: Array, labels: Array, hand: Array | None) -> Document:
    """Telling valley from hill is easy; this is the skill within the valleys."""
    if hand is None or len(set(labels[low := hand < LOWLAND_HAND])) < 2:
        return {}
    return {"auc_lowland": Ranking.of(scores[low], labels[low]).auc}
