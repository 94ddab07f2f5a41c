"""The validation processes. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Document, Features, Field, Raster, Table, process
from overbank_flood.modelling.inputs import (
    FOLDS,
    LEARNER,
    BlockSize,
    FoldCount,
    LearnerChoice,
    Parameters,
)
from overbank_flood.sampling.inputs import (
    MAX_FLOODS,
    RATIO,
    SAMPLER,
    SEED,
    Factors,
    Floods,
    MaxFloods,
    Ratio,
    SamplerChoice,
    Seed,
    Surveyed,
)
from overbank_flood.terrain.inputs import Water


class CrossValidated(NamedTuple):
    scores: Annotated[Document, Field(description="The scores, beside their baselines")]
    curves: Annotated[Table, Field(description="ROC and success-rate curves, with the baselines'")]
    held_out: Annotated[Features, Field(description="Each cell scored: label, fold and score")]


@process(id="cross-validate", version="1.0.0")
def cross_validate(
    factors: Factors,
    floods: Floods,
    *,
    surveyed: Surveyed = None,
    water: Water = None,
    hand: Annotated[
        Raster | None, Field(description="HAND for the baseline; by default the factor hand")
    ] = None,
    sampler: SamplerChoice = SAMPLER,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    learner: LearnerChoice = LEARNER,
    parameters: Parameters = None,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> CrossValidated:
    """Score a sampler and learner on blocks of land that they never saw.

    The sampler shapes only the training folds. The score is taken on an even draw of all the
    surveyed cells, so easy non-flood samples cannot flatter it.
    """
    import numpy as np

    from overbank.api.align import resample
    from overbank_flood.modelling.fitting import Method
    from overbank_flood.sampling.pool import Design, draw
    from overbank_flood.validation.scoring import assess
    from overbank_flood.validation.trial import Trial

    context.progress(0, "Drawing cells to score on")
    design = Design(context.samplers[sampler], ratio, max_floods)
    generator = np.random.default_rng(seed)
    pool = draw(factors, floods, surveyed, water, design, generator, context.note)
    trial = Trial.of(pool, folds, block_size, seed, context.note)
    method = Method(learner, parameters or {}, list(map(str, factors.data_vars)), seed, context)
    hand = factors.get("hand") if hand is None else hand
    heights = None
    if hand is not None:
        heights = resample("hand", hand, pool.grid, "continuous").ravel()[pool.cells.index]
    own = design.choose(pool.cells, generator)
    return CrossValidated(*assess(trial, design, method, own, heights, context))


class Validated(NamedTuple):
    scores: Annotated[Document, Field(description="The scores over all surveyed cells")]
    curves: Annotated[Table, Field(description="ROC and success-rate curves")]


@process(id="validate", version="1.0.0")
def validate(
    susceptibility: Annotated[Raster, Field(description="A map that is higher where floods are")],
    floods: Floods,
    *,
    surveyed: Surveyed = None,
    water: Water = None,
    classes: Annotated[Raster | None, Field(description="The map's classes, to tabulate")] = None,
    context: Context,
) -> Validated:
    """Score a finished map against a flood record, over all surveyed cells.

    If the map was trained on these same floods, the score flatters it: use a later record, or
    cross-validate.
    """
    import numpy as np

    from overbank.api.grid import NO_CODE, Grid
    from overbank_flood.modelling.ranking import Ranking
    from overbank_flood.sampling.labels import label_cells
    from overbank_flood.validation.classes import class_table

    grid, values = Grid.of(susceptibility), susceptibility.to_numpy()
    labels = label_cells(~np.isnan(values), grid, floods, surveyed, water, context.note)
    ranking = Ranking.of(values, labels)
    scores: Document = {
        **ranking.scores(),
        "prevalence": ranking.prevalence,
        "cells_scored": int(np.count_nonzero(labels != NO_CODE)),
        "flood_cells": int(np.count_nonzero(labels == 1)),
    }
    if classes is not None:
        scores["classes"] = class_table(classes, labels, grid)
    return Validated(scores, ranking.curve())
