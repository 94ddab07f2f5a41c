"""The processes that judge a way of making maps. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import (
    Context,
    Document,
    Features,
    Field,
    Form,
    InputError,
    LearnerName,
    Raster,
    SamplerName,
    Stack,
    Table,
    process,
)
from overbank_flood import groups, symbology
from overbank_flood.modelling.inputs import (
    FOLDS,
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
    default_learner,
)
from overbank_flood.sampling.inputs import (
    MAX_FLOODS,
    RATIO,
    SAMPLER,
    SEED,
    Columns,
    Factors,
    Floods,
    FloodsWhere,
    MaxFloods,
    OptionalFloods,
    Ratio,
    SamplerChoice,
    SamplerParameters,
    Seed,
    Surveyed,
    Target,
    TaskChoice,
)
from overbank_flood.terrain.inputs import Area, Water
from overbank_flood.validation.inputs import DRAWS, Draws, Variant, Variants


class CrossValidated(NamedTuple):
    scores: Annotated[
        Document, Field(description="The scores on the held-out cells, beside their baselines.")
    ]
    curves: Annotated[
        Table, Field(description="The ROC and success-rate curves of the model and its baselines.")
    ]
    held_out: Annotated[
        Features,
        Field(description="A point for each scored cell, with its label, its fold and its score."),
    ]


@process(
    id="cross-validate",
    version="1.2.0",
    title="Score on held-out land",
    group=groups.TESTING_MODELS,
    tiled=True,
)
def cross_validate(
    factors: Factors,
    floods: Floods,
    *,
    floods_where: FloodsWhere = None,
    surveyed: Surveyed = None,
    water: Water = None,
    hand: Annotated[
        Raster | None,
        Field(
            title="Height above streams, as a baseline",
            description="The height above the nearest stream in metres, as a baseline. By default "
            "it is the factor hand, if there is one.",
        ),
        Form(groups.TESTING),
    ] = None,
    floodplain_index: Annotated[
        Raster | None,
        Field(
            title="Floodplain index, as a baseline",
            description="The floodplain index, as a baseline. By default it is the factor of this "
            "name, if there is one.",
        ),
        Form(groups.TESTING),
    ] = None,
    sampler: SamplerChoice = SAMPLER,
    sampler_parameters: SamplerParameters = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    learner: LearnerChoice = None,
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
    """Score a way of making the map on blocks of land that it never saw.

    The sampler shapes only the training folds. The score is taken on an even draw of all the
    surveyed cells, so easy non-flood samples cannot flatter it.
    """
    from overbank_flood.modelling.fitting import ModelSpec
    from overbank_flood.modelling.search import Search
    from overbank_flood.modelling.split import Split
    from overbank_flood.sampling.design import POOL_PASSES, SamplingDesign, draw_pool
    from overbank_flood.sampling.record import Record
    from overbank_flood.validation.scoring import assess, baselines_at

    context.progress(0, "Drawing cells to score on", until=0.1, passes=POOL_PASSES)
    design = SamplingDesign.of(sampler, ratio, max_floods, sampler_parameters, context)
    plain = SamplingDesign.of("random", ratio, max_floods, None, context)
    record = Record.of(floods, floods_where)
    pool = draw_pool(factors, record, surveyed, water, [design], seed, context.note)
    split = Split.of_pool(pool, folds, block_size, seed, context.note)
    tuning = Search.of(search, space, trials, search_folds)
    names = split.samples.names
    spec = ModelSpec(
        learner or default_learner(names), parameters or {}, names, seed, context, tuning
    )
    terrain = baselines_at(pool, factors, {"hand": hand, "floodplain_index": floodplain_index})
    return CrossValidated(
        *assess(
            split.sampled_by(design, pool),
            split.sampled_by(plain, pool),
            spec,
            terrain,
            lambda done: context.progress(0.1 + 0.85 * done, "Scoring on held-out land"),
        )
    )


class Compared(NamedTuple):
    table: Annotated[
        Table, Field(description="A row of scores for each learner and sampler, the best first.")
    ]
    folds: Annotated[
        Table, Field(description="Each fold's AUC or R², and its training time in seconds.")
    ]
    cells: Annotated[
        Features | Table | None,
        Field(
            description="The cells that samples were taken from. The column 'scoring weight' is "
            "the share of the land that each stands for in the scores. Present only with details."
        ),
    ]
    predictions: Annotated[
        Table | None,
        Field(
            description="Each model's prediction for each of its sampler's own samples, with that "
            "sample's row in cells and whether it was held back. Present only with details."
        ),
    ]
    models: Annotated[
        Document | None,
        Field(
            description="By sampler and then learner, the content of the model file for 70% of "
            "the samples. Present only with details."
        ),
    ]


@process(
    id="compare",
    version="1.3.0",
    title="Compare kinds of model",
    group=groups.TESTING_MODELS,
    tiled=True,
)
def compare(
    factors: Annotated[
        Stack | None,
        Field(
            title="Factor layers", description="The factor layers to sample, together with floods."
        ),
    ] = None,
    floods: OptionalFloods = None,
    *,
    samples: Annotated[
        Table | Features | None,
        Field(title="Samples", description="A table of samples, in place of factors and floods."),
    ] = None,
    learners: Annotated[
        list[LearnerName] | None,
        Field(
            title="Kinds of model to compare",
            description="The learners to compare. By default they are lasso, random-forest and "
            "xgboost.",
            examples=[["anchored", "random-forest"]],
        ),
        Form(default="Lasso, random forest and XGBoost"),
    ] = None,
    variants: Variants = None,
    samplers: Annotated[
        list[SamplerName] | None,
        Field(
            title="Ways of choosing dry cells to compare",
            description="The samplers to compare. By default there is only random.",
            examples=[["random", "buffer"]],
        ),
        Form(groups.SAMPLING, default="Random cells"),
    ] = None,
    sampler_parameters: SamplerParameters = None,
    floods_where: FloodsWhere = None,
    surveyed: Surveyed = None,
    water: Water = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    target: Target = "label",
    task: TaskChoice = None,
    names: Columns = None,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    details: Annotated[
        bool,
        Field(
            title="Give the cells and models too",
            description="Whether to give the cells, the predictions and the models too.",
        ),
        Form(groups.DETAIL),
    ] = False,
    seed: Seed = SEED,
    context: Context,
) -> Compared:
    """Rank kinds of model (learners) and ways of choosing dry cells (samplers).

    All are scored on the same folds and the same untouched cells.
    Columns ending in _own_samples are the papers' kind of score: 30% of the sampler's own samples.
    """
    from overbank_flood.modelling.split import Split
    from overbank_flood.sampling.columns import Samples
    from overbank_flood.sampling.design import POOL_PASSES, SamplingDesign, draw_pool
    from overbank_flood.sampling.record import Record
    from overbank_flood.validation.comparison import Comparison, sampler_splits, specs_of

    if samples is not None and floods is None and not (samplers or sampler_parameters):
        given = Samples.read(samples, target, task, names, context.note)
        splits = {"as given": Split.of_samples(given, folds, block_size, seed)}
    elif samples is None and factors is not None and floods is not None:
        if unknown := set(names or ()) - set(factors):
            raise InputError("names", f"there is no factor {', '.join(sorted(unknown))}")
        context.progress(0, "Drawing cells to score on", until=0.05, passes=POOL_PASSES)
        designs = SamplingDesign.each(
            samplers or [SAMPLER], ratio, max_floods, sampler_parameters or {}, context
        )
        stack, record = factors[names] if names else factors, Record.of(floods, floods_where)
        pool = draw_pool(stack, record, surveyed, water, designs, seed, context.note)
        splits = sampler_splits(pool, designs, folds, block_size, seed, context.note)
    else:
        raise InputError("samples", "give factors and floods, with any samplers; or samples alone")
    usual = () if variants else ("lasso", "random-forest", "xgboost")
    chosen = {name: Variant() for name in learners or usual} | (variants or {})
    specs = specs_of(chosen, next(iter(splits.values())).samples, seed, context)
    found = Comparison.of(
        splits, specs, lambda done: context.progress(0.05 + 0.95 * done, "Comparing")
    )
    return Compared(found.table(), found.folds(), *(found.details() if details else [None] * 3))


class Spread(NamedTuple):
    spread: Annotated[
        Raster, Field(description="The standard deviation of the index over the draws.")
    ]


@process(
    id="spread",
    version="1.2.0",
    title="Uncertainty from sampling",
    group=groups.TESTING_MODELS,
    tiled=True,
)
def spread(
    factors: Factors,
    floods: Floods,
    *,
    area: Area = None,
    floods_where: FloodsWhere = None,
    surveyed: Surveyed = None,
    water: Water = None,
    draws: Draws = DRAWS,
    sampler: SamplerChoice = SAMPLER,
    sampler_parameters: SamplerParameters = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    learner: LearnerChoice = None,
    parameters: Parameters = None,
    seed: Seed = SEED,
    context: Context,
) -> Spread:
    """Map how much the index owes to the luck of the samples.

    A model is fitted to each of several draws. Errors that all of them share do not show.
    """
    from overbank.api.masks import mask
    from overbank_flood.modelling.fitting import ModelSpec
    from overbank_flood.modelling.mapping import spread_stack
    from overbank_flood.sampling.design import POOL_PASSES, SamplingDesign, draw_pool
    from overbank_flood.sampling.labels import first_layer
    from overbank_flood.sampling.record import Record
    from overbank_flood.validation.spread import fit_draws

    context.progress(0, "Drawing samples", until=0.15, passes=POOL_PASSES)
    design = SamplingDesign.of(sampler, ratio, max_floods, sampler_parameters, context)
    record = Record.of(floods, floods_where)
    pool = draw_pool(factors, record, surveyed, water, [design], seed, context.note)
    names = list(map(str, factors))
    spec = ModelSpec(learner or default_learner(names), parameters or {}, names, seed, context)
    context.progress(0.15, "Fitting to each draw")
    models = fit_draws(pool, design, spec, draws)
    like = first_layer(factors)
    within = None if area is None else mask("area", area, pool.grid, context.note, like)
    varied = spread_stack(models, factors, within, context)
    return Spread(pool.grid.raster(varied).assign_attrs(symbology.SPREAD))
