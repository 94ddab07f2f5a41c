"""The modelling processes. Each imports its science when it runs."""

from typing import Annotated, Literal, NamedTuple

from overbank.api import (
    Context,
    Document,
    Explanation,
    Features,
    Field,
    InputError,
    Model,
    Page,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood.modelling.inputs import (
    FOLDS,
    SEARCH_FOLDS,
    TRIALS,
    BlockSize,
    LearnerChoice,
    Parameters,
    SearchFolds,
    SearchMethod,
    SearchSpace,
    StoredModel,
    Trials,
    default_learner,
)
from overbank_flood.sampling.inputs import (
    SEED,
    Columns,
    Factors,
    SampleTable,
    Seed,
    Target,
    TaskChoice,
)
from overbank_flood.terrain.inputs import Area


class Trained(NamedTuple):
    model: Annotated[Model, Field(description="The model, fitted to all the samples.")]
    scores: Annotated[
        Document,
        Field(
            description="The model's scores in cross-validation on these samples, and the results "
            "of any search."
        ),
    ]


@process(id="train", version="1.0.0", title="Train a model")
def train(
    samples: SampleTable,
    *,
    learner: LearnerChoice = None,
    parameters: Parameters = None,
    search: SearchMethod = None,
    space: SearchSpace = None,
    trials: Trials = TRIALS,
    search_folds: SearchFolds = SEARCH_FOLDS,
    target: Target = "label",
    task: TaskChoice = None,
    names: Columns = None,
    folds: Annotated[
        int,
        Field(
            ge=0,
            le=50,
            description="The number of folds in cross-validation. With 0, the model is not scored.",
        ),
    ] = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> Trained:
    """Fit a model to samples, of floods or of any amount."""
    from overbank_flood.modelling.fitting import ModelSpec
    from overbank_flood.modelling.search import Search
    from overbank_flood.modelling.training import fit_and_score
    from overbank_flood.sampling.columns import Samples

    if folds == 1:
        raise InputError("folds", "one fold leaves nothing to train on; choose 0, or 2 or more")
    given = Samples.read(samples, target, task, names, context.note)
    tuning = Search.of(search, space, trials, search_folds)
    learner = learner or default_learner(given.names, given.task)
    spec = ModelSpec(
        learner, parameters or {}, given.names, seed, context, tuning, given.task, given.target
    )
    return Trained(*fit_and_score(spec, given, folds, block_size, context))


class Predicted(NamedTuple):
    prediction: Annotated[
        Raster | Table,
        Field(
            description="The model's output. For floods it is an index from 0 to 1, or a "
            "probability if prevalence was given. For an amount it is in the target's unit."
        ),
    ]
    applicability: Annotated[
        Raster | Table,
        Field(
            description="Where the model applies: 1 where the factors are like those that it was "
            "trained on, and 0 elsewhere."
        ),
    ]


@process(id="predict", version="1.0.0", title="Apply a model", tiled=True)
def predict(
    model: StoredModel,
    factors: Annotated[
        Stack | Table | Features,
        Field(
            description="The factors that the model needs, as layers or as the columns of a table."
        ),
    ],
    *,
    area: Area = None,
    prevalence: Annotated[
        float | None,
        Field(
            gt=0,
            lt=1,
            description="The share of the land that truly floods, from 0 to 1. If it is given, "
            "the output is a probability and not an index.",
        ),
    ] = None,
    context: Context,
) -> Predicted:
    """Apply a model to factors, which are matched by name.

    A cell that lacks some factors is still mapped, and is counted and marked as not applicable.
    """
    import pandas as pd

    from overbank_flood.modelling.fitting import FittedModel
    from overbank_flood.modelling.prediction import predict_map, predict_table

    fitted = FittedModel.open(model, context)
    if not isinstance(factors, pd.DataFrame):
        return Predicted(*predict_map(fitted, factors, area, prevalence, context))
    if area is not None:
        raise InputError("area", "it cuts out a map, and these factors are a table. Leave it out.")
    return Predicted(*predict_table(fitted, factors, prevalence, context.note))


class Explained(NamedTuple):
    importance: Annotated[
        Table,
        Field(
            description="Each factor's mean absolute effect, and its correlation with the model's "
            "output."
        ),
    ]
    values: Annotated[
        Explanation,
        Field(
            description="The SHAP value of each factor in each sample, with their base value and "
            "unit."
        ),
    ]
    plots: Annotated[
        Page | None,
        Field(
            description="A page of plots: importance, beeswarm, dependence, and the effects on "
            "one sample. Absent if draw is false."
        ),
    ]
    contributions: Annotated[
        Stack | None,
        Field(description="A map of each factor's SHAP value. Present only if factors were given."),
    ]
    leading: Annotated[
        Raster | None,
        Field(
            description="A map of which factor has the largest effect. Present only if factors "
            "were given."
        ),
    ]


@process(id="explain", version="1.0.0", title="Explain a model", tiled=True)
def explain(
    model: StoredModel,
    samples: Annotated[
        Table | Features | None,
        Field(
            description="The samples to explain. By default, cells are drawn evenly from the "
            "factors."
        ),
    ] = None,
    *,
    factors: Annotated[
        Stack | None,
        Field(
            description="The factor layers. If they are given, each factor's effect is mapped too."
        ),
    ] = None,
    max_samples: Annotated[
        int | None,
        Field(
            ge=1,
            description="The largest number of samples to explain. The default is 1,000 for trees "
            "and linear models, and 200 for others.",
        ),
    ] = None,
    max_cells: Annotated[
        int | None,
        Field(
            ge=1,
            description="The largest number of cells to explain; a larger map is explained on a "
            "coarser grid. The default is 500,000 for trees and linear models, and 10,000 for "
            "others.",
        ),
    ] = None,
    dependence: Annotated[
        list[str] | None,
        Field(
            description="The factors to draw a dependence plot for. By default they are the six "
            "most important.",
            examples=[["slope", "hand"]],
        ),
    ] = None,
    row: Annotated[
        int | None,
        Field(
            ge=0,
            description="The row of the sample to plot by itself, counted from 0. By default it "
            "is the one with the highest output.",
        ),
    ] = None,
    draw: Annotated[
        bool,
        Field(description="Whether to draw the plots and the maps, which take most of the time."),
    ] = True,
    seed: Seed = SEED,
    context: Context,
) -> Explained:
    """Say how much each factor raised or lowered a model's output (SHAP).

    The base value and a row's values add up to its output, in the unit that is stated.
    """
    from overbank_flood.modelling import explanation, plots
    from overbank_flood.modelling.fitting import FittedModel

    fitted = FittedModel.open(model, context)
    if unknown := set(dependence or ()) - set(fitted.metadata.factors):
        raise InputError("dependence", f"the model has no factor {', '.join(sorted(unknown))}")
    result, importance = explanation.of_samples(
        fitted, samples, factors, max_samples, row, seed, context
    )
    if not draw:
        return Explained(importance, result.for_shap(), None, None, None)
    maps = None
    if factors is not None:
        maps = explanation.contribution_maps(fitted, factors, max_cells, seed, context)
    page = plots.page(result, importance, dependence, row, maps)
    return Explained(importance, result.for_shap(), page, *(maps or (None, None)))


class ExplainedPlace(NamedTuple):
    place: Annotated[
        Document,
        Field(
            description="The model's output at the place, the base value, and each factor's value "
            "and effect there."
        ),
    ]


@process(id="explain-place", version="1.0.0", title="Explain one place", tiled=True)
def explain_place(
    model: StoredModel,
    factors: Factors,
    longitude: Annotated[
        float,
        Field(ge=-180, le=180, description="The longitude of the place, in degrees east (WGS 84)."),
    ],
    latitude: Annotated[
        float,
        Field(ge=-90, le=90, description="The latitude of the place, in degrees north (WGS 84)."),
    ],
    *,
    seed: Seed = SEED,
    context: Context,
) -> ExplainedPlace:
    """Say why one place has its score: how much each factor raised or lowered it (SHAP)."""
    from overbank_flood.modelling.explanation import at_place
    from overbank_flood.modelling.fitting import FittedModel

    return ExplainedPlace(
        at_place(FittedModel.open(model, context), factors, longitude, latitude, seed)
    )


ClassMethod = Annotated[
    Literal["natural-breaks", "equal-intervals", "quantiles"] | None,
    Field(
        description="How to find the class breaks. By default a prediction keeps its model's "
        "breaks if it has any, and otherwise natural breaks are used. Equal intervals of an "
        "index run from 0 to 1."
    ),
]
Level = Annotated[float, Field(ge=-1e38, le=1e38)]


class Classified(NamedTuple):
    classes: Annotated[Raster, Field(description="The class of each cell, from 1 for the lowest.")]
    breaks: Annotated[
        list[float],
        Field(description="The highest value of each class but the top one, in the raster's unit."),
    ]


@process(id="classify", version="1.0.0", title="Classify a map", tiled=True)
def classify(
    raster: Annotated[Raster, Field(description="The map to classify, such as a prediction.")],
    *,
    method: ClassMethod = None,
    count: Annotated[int, Field(ge=2, le=50, description="The number of classes.")] = 5,
    breaks: Annotated[
        list[Level] | None,
        Field(
            min_length=1,
            max_length=49,
            description="Your own class breaks, in rising order and in the raster's unit. They "
            "replace method and count.",
            examples=[[0.2, 0.4, 0.6, 0.8]],
        ),
    ] = None,
    floor: Annotated[
        Level | None,
        Field(
            description="Values below this, in the raster's unit, are left unclassed as class 0. "
            "By default all values are classed."
        ),
    ] = None,
    context: Context,
) -> Classified:
    """Sort a map's values into classes."""
    from overbank_flood.modelling.map_classes import classify_map

    return Classified(*classify_map(raster, method, count, breaks, floor, context.note))
