"""A method's honest scores, beside its baselines and the more flattering kinds of score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from overbank.api import Array, Context, Document, Features, Table
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.sampling.pool import Design
from overbank_flood.validation.trial import Trial

LOWLAND_HAND = 10


def assess(
    trial: Trial,
    design: Design,
    method: Method,
    own: Features,
    hand: Array | None,
    context: Context,
) -> tuple[Document, Table, Features]:
    """The scores, the curves and the held-out cells. `own` is the sampler's set from the pool."""

    def run(
        design: Design, method: Method, fold_of: Array, start: float, end: float, what: str
    ) -> Array:
        return trial.out_of_fold(
            design,
            method,
            fold_of,
            lambda done: context.progress(start + (end - start) * done, what),
        )

    held_out = run(design, method, trial.spatial, 0.15, 0.55, "Scoring on held-out blocks")
    between = run(design, method, trial.shuffled, 0.55, 0.9, "Scoring on random folds")
    plain_design = replace(design, sampler=context.samplers["random"])
    plain_method = Method("logistic", {}, method.names, method.seed, context)
    baselines = {"logistic": run(plain_design, plain_method, trial.spatial, 0.9, 1, "Baselines")}
    if hand is not None:
        baselines["hand"] = np.nan_to_num(-hand, nan=-np.inf)

    def summary(scores: Array) -> Document:
        return trial.ranking(scores).scores() | _lowland(scores, trial.labels, hand)

    cells = trial.pool.cells
    chosen = cells.index.get_indexer(own.index)
    scores = summary(held_out) | {
        "auc_random": trial.ranking(between).auc,
        "auc_own_samples": Ranking.of(between[chosen], trial.labels[chosen]).auc,
        "baselines": {name: summary(values) for name, values in baselines.items()},
        "prevalence": trial.pool.prevalence,
        "folds": int(trial.spatial.max() + 1),
        "block_size": trial.block_size,
        "cells_scored": len(cells),
    }
    curves = [
        trial.ranking(values).curve().assign(model=name)
        for name, values in {"model": held_out, **baselines}.items()
    ]
    points = cells[["label", "geometry"]].assign(fold=trial.spatial, score=held_out)
    points.attrs = {}
    return scores, pd.concat(curves, ignore_index=True), points.reset_index(drop=True)


def _lowland(scores: Array, labels: Array, hand: Array | None) -> Document:
    """Telling valley from hill is easy; this is the skill within the valleys."""
    if hand is None or len(set(labels[low := hand < LOWLAND_HAND])) < 2:
        return {}
    return {"auc_lowland": Ranking.of(scores[low], labels[low]).auc}
