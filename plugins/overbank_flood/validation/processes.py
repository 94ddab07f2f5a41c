"""The validation processes. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import (
    Around,
    Context,
    Document,
    Features,
    Field,
    InputError,
    LearnerName,
    Raster,
    SamplerName,
    Stack,
    Table,
    process,
)
from overbank_flood import looks
from overbank_flood.modelling.inputs import (
    FOLDS,
    LEARNER,
    SEARCH_FOLDS,
    TRIALS,
    BlockSize,
    FoldCount,
    LearnerChoice,
    Parameters,
    SearchFolds,
    SearchMethod,
    SearchSpace,
    Trials,
)
from overbank_flood.modelling.processes import ClassMethod, classify
from overbank_flood.sampling.inputs import (
    MAX_FLOODS,
    RATIO,
    SAMPLER,
    SEED,
    Columns,
    Factors,
    Floods,
    MaxFloods,
    Ratio,
    SamplerChoice,
    SamplerParameters,
    Seed,
    Surveyed,
    Target,
    TaskChoice,
)
from overbank_flood.terrain.inputs import Area, Categorical, Continuous, Water
from overbank_flood.validation.inputs import DRAWS, Draws, Variant, Variants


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
    sampler_parameters: SamplerParameters = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    learner: LearnerChoice = LEARNER,
    parameters: Parameters = None,
    search: SearchMethod = None,
    space: SearchSpace = None,
    trials: Trials = TRIALS,
    search_folds: SearchFolds = SEARCH_FOLDS,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> CrossValidated:
    """Score a sampler and learner on blocks of land that they never saw.

    The sampler shapes only the training folds. The score is taken on an even draw of all the
    surveyed cells, so easy non-flood samples cannot flatter it.
    """
    from overbank.api.align import resample
    from overbank_flood.modelling.fitting import Method
    from overbank_flood.modelling.search import Search
    from overbank_flood.modelling.trial import Trial
    from overbank_flood.sampling.design import Design, draw_pool
    from overbank_flood.validation.scoring import assess

    context.progress(0, "Drawing cells to score on")
    design = Design.of(sampler, ratio, max_floods, sampler_parameters, context)
    plain = Design.of("random", ratio, max_floods, None, context)
    pool = draw_pool(factors, floods, surveyed, water, [design], seed, context.note)
    trial = Trial.of_pool(pool, folds, block_size, seed, context.note)
    tuning = Search.of(search, space, trials, search_folds)
    method = Method(learner, parameters or {}, trial.samples.names, seed, context, tuning)
    hand = factors.get("hand") if hand is None else hand
    heights = None
    if hand is not None:
        heights = resample("hand", hand, pool.grid, "continuous").ravel()[
            pool.cells.index[: pool.scored]
        ]
    return CrossValidated(
        *assess(
            trial.sampled_by(design, pool),
            trial.sampled_by(plain, pool),
            method,
            heights,
            lambda done: context.progress(0.1 + 0.85 * done, "Scoring on held-out land"),
        )
    )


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
    threshold: Annotated[
        float, Field(description="Above this, accuracy and its like take a cell as flooded")
    ] = 0.5,
    context: Context,
) -> Validated:
    """Score a finished map against a flood record, over all surveyed cells.

    If the map was trained on these same floods, the score flatters it: use a later record, or
    cross-validate.
    """
    import numpy as np

    from overbank.api.grid import NO_CODE, Grid
    from overbank_flood.modelling.metrics import at_threshold
    from overbank_flood.modelling.ranking import Ranking
    from overbank_flood.sampling.labels import label_cells
    from overbank_flood.validation.classes import class_table

    grid, values = Grid.of(susceptibility), susceptibility.to_numpy()
    labels = label_cells(~np.isnan(values), grid, floods, surveyed, water, context.note)
    ranking = Ranking.of(values, labels)
    scores: Document = {
        **ranking.scores(),
        **at_threshold(values, labels, threshold, ranking.prevalence),
        "threshold": threshold,
        "prevalence": ranking.prevalence,
        "cells_scored": int(np.count_nonzero(labels != NO_CODE)),
        "flood_cells": int(np.count_nonzero(labels == 1)),
    }
    if classes is not None:
        scores["classes"] = class_table(classes, labels, grid)
    return Validated(scores, ranking.curve())


class Compared(NamedTuple):
    table: Annotated[Table, Field(description="A row per learner and sampler, the best first")]
    folds: Annotated[Table, Field(description="Each fold's AUC or R², and training time")]


@process(id="compare", version="1.0.0")
def compare(
    factors: Annotated[Stack | None, Field(description="Factor layers, to go with floods")] = None,
    floods: Annotated[Raster | Features | None, Field(description="The flood record")] = None,
    *,
    samples: Annotated[
        Table | Features | None, Field(description="Ready samples, in place of factors and floods")
    ] = None,
    learners: Annotated[
        list[LearnerName] | None, Field(description="By default lasso, random-forest and xgboost")
    ] = None,
    variants: Variants = None,
    samplers: Annotated[list[SamplerName] | None, Field(description="By default random")] = None,
    surveyed: Surveyed = None,
    water: Water = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    target: Target = "label",
    task: TaskChoice = None,
    names: Columns = None,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> Compared:
    """Rank learners and samplers on the same folds and the same untouched cells.

    Columns ending in _own_samples are the papers' kind of score: 30% of the sampler's own samples.
    """
    from overbank_flood.modelling.trial import Trial
    from overbank_flood.sampling.columns import Samples
    from overbank_flood.validation.comparison import Comparison, methods_of, sampler_trials

    if samples is not None and floods is None and not samplers:
        given = Samples.read(samples, target, task, names, context.note)
        trials = {"as given": Trial.of_samples(given, folds, block_size, seed)}
    elif samples is None and factors is not None and floods is not None:
        if unknown := set(names or ()) - set(factors):
            raise InputError("names", f"there is no factor {', '.join(sorted(unknown))}")
        record = factors[names] if names else factors, floods, surveyed, water
        sizes = ratio, max_floods, folds, block_size
        trials = sampler_trials(*record, samplers or [SAMPLER], *sizes, seed, context)
    else:
        raise InputError("samples", "give factors and floods, with any samplers; or samples alone")
    usual = () if variants else ("lasso", "random-forest", "xgboost")
    chosen = {name: Variant() for name in learners or usual} | (variants or {})
    methods = methods_of(chosen, next(iter(trials.values())).samples, seed, context)
    found = Comparison.of(trials, methods, lambda done: context.progress(done, "Comparing"))
    return Compared(found.table(), found.folds())


class Spread(NamedTuple):
    spread: Annotated[Raster, Field(description="Standard deviation of the index over the draws")]


@process(id="spread", version="1.0.0")
def spread(
    factors: Factors,
    floods: Floods,
    *,
    area: Area = None,
    surveyed: Surveyed = None,
    water: Water = None,
    draws: Draws = DRAWS,
    sampler: SamplerChoice = SAMPLER,
    sampler_parameters: SamplerParameters = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    learner: LearnerChoice = LEARNER,
    parameters: Parameters = None,
    seed: Seed = SEED,
    context: Context,
) -> Spread:
    """Map how much the index owes to the luck of the samples.

    A model is fitted to each of several draws. Errors that all of them share do not show.
    """
    import numpy as np

    from overbank.api.masks import mask
    from overbank_flood.compute import in_parallel
    from overbank_flood.modelling.fitting import Fitted, Method
    from overbank_flood.modelling.mapping import spread_stack
    from overbank_flood.sampling.design import Design, draw_pool
    from overbank_flood.sampling.encoding import Encoder

    design = Design.of(sampler, ratio, max_floods, sampler_parameters, context)
    pool = draw_pool(factors, floods, surveyed, water, [design], seed, context.note)
    encoder = Encoder.learn(pool.cells, map(str, factors.data_vars), context.factors)

    def fit(draw: int) -> Fitted:
        samples = design.choose(pool, np.random.default_rng([seed, draw]))
        method = Method(learner, parameters or {}, encoder.names, seed + draw, context)
        return method.fit(samples, encoder=encoder)

    context.progress(0, "Fitting to each draw")
    models = in_parallel(fit, range(draws))
    within = None if area is None else mask("area", area, pool.grid, context.note)
    varied = spread_stack(models, factors, within, context)
    return Spread(pool.grid.raster(varied).assign_attrs(looks.SPREAD))


class Exposure(NamedTuple):
    table: Annotated[Table, Field(description="A row per zone and class: its area and its totals")]


@process(id="exposure", version="1.0.0")
def exposure(
    classes: Annotated[Raster, Field(description="Classes from 1, as classify gives them")],
    *,
    zones: Annotated[
        Raster | Features | None, Field(description="Polygons, such as districts, or their codes")
    ] = None,
    layers: Annotated[
        dict[str, Raster | Features] | None,
        Field(description="What to add up, by name: people in each cell or polygon, or buildings"),
        Around("classes"),
    ] = None,
    categorical: Categorical = None,
    continuous: Continuous = None,
    context: Context,
) -> Exposure:
    """Add up the land, and whatever is on it, in each class and zone.

    A layer's total is kept, whatever its cells. Categories give areas, and amounts means.
    """
    from overbank_flood.terrain.layers import declared_quantities
    from overbank_flood.validation.exposure import tabulate

    declared = declared_quantities(layers, categorical, continuous, None)
    return Exposure(tabulate(classes, zones, layers or {}, declared, context.note))


class Change(NamedTuple):
    change: Annotated[
        Raster, Field(description="How many classes each cell rose, or fell if negative")
    ]
    table: Annotated[Table, Field(description="The km² that went from each class to each")]
    classes: Annotated[Raster, Field(description="The later map, on the earlier one's breaks")]
    land_use: Annotated[Table | None, Field(description="Its changes where land became very high")]


@process(id="change", version="1.0.0")
def change(
    before: Annotated[Raster, Field(description="The earlier map's index, which sets the breaks")],
    after: Annotated[Raster, Field(description="The later map's, from the same model")],
    *,
    layers: Annotated[
        dict[str, Raster | Features] | None,
        Field(description="Land use by any names: one layer, or the earlier and then the later"),
        Around("before"),
    ] = None,
    method: ClassMethod = "natural-breaks",
    breaks: Annotated[
        list[float] | None, Field(description="Your own, in place of a method's")
    ] = None,
    context: Context,
) -> Change:
    """Compare two periods or scenarios, on the first one's class breaks."""
    import numpy as np

    from overbank.api.align import resample
    from overbank.api.grid import NO_CODE, Grid
    from overbank_flood.terrain.layers import align_layer
    from overbank_flood.validation.change import class_transitions, land_use

    if len(layers or ()) > 2:
        raise InputError("layers", "give one land use, or the earlier and the later")
    if "categorical" in (before.attrs.get("kind"), after.attrs.get("kind")):
        raise InputError(
            "before", "give the two indices, not their classes, whose breaks may differ"
        )
    grid = Grid.of(before)
    first, breaks = context.run(classify, raster=before, method=method, breaks=breaks)
    if not breaks:
        raise InputError("before", "it has a single value, and so no breaks; give your own")
    later = grid.raster(resample("after", after, grid, "continuous"))
    second = context.run(classify, raster=later, breaks=breaks).classes
    old, new, top = first.to_numpy(), second.to_numpy(), len(breaks) + 1
    both = (old != NO_CODE) & (new != NO_CODE)
    if lone := np.count_nonzero((old != NO_CODE) ^ (new != NO_CODE)):
        context.note(f"{lone:,} cells have a value in only one of the maps; left out.")
    named = sorted((layers or {}).items(), key=lambda pair: pair[0] == "after")
    uses = [align_layer(name, layer, "categorical", grid, context.note) for name, layer in named]
    return Change(
        grid.raster(np.where(both, new.astype(np.float32) - old, np.nan), kind="categorical"),
        class_transitions(first, second, both),
        second,
        land_use(uses, both & (new == top) & (old != top)) if uses else None,
    )
