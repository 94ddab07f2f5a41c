"""The scores of a finished map."""

import numpy as np

from overbank.api import Array, Document, Raster, Table
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.modelling import metrics
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.validation.classes import class_table


def score_map(
    index: Raster, classes: Raster | None, labels: Array, threshold: float
) -> tuple[Document, Table]:
    """A finished map's scores over all the labelled cells, and its curves."""
    values = index.to_numpy()
    ranking = Ranking.of(values, labels)
    scores: Document = {
        **ranking.scores(),
        **metrics.at_threshold(values, labels, threshold, ranking.prevalence),
        "threshold": threshold,
        "prevalence": ranking.prevalence,
        "cells_scored": int(np.count_nonzero(labels != NO_CODE)),
        "flood_cells": int(np.count_nonzero(labels == 1)),
    }
    if classes is not None:
        scores["classes"] = class_table(classes, labels, Grid.of(index))
    return scores, ranking.curve()
