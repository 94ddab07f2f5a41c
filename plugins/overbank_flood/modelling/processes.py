"""The modelling processes. Each imports its science when it runs."""

from itertools import pairwise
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
from overbank_flood import looks
from overbank_flood.modelling.inputs import (
    FOLDS,
    LEARNER,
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

CLASS_NAMES = ("very low", "low", "medium", "high", "very high")


class Trained(NamedTuple):
    model: Annotated[Model, Field(description="The model, fitted on all the samples")]
    scores: Annotated[Document, Field(description="Cross-validation on these samples")]


@process(id="train", version="1.0.0")
def train(
    samples: SampleTable,
    *,
    learner: LearnerChoice = LEARNER,
    parameters: Parameters = None,
    search: SearchMethod = None,
    space: SearchSpace = None,
    trials: Trials = TRIALS,
    search_folds: SearchFolds = SEARCH_FOLDS,
    target: Target = "label",
    task: TaskChoice = None,
    names: Columns = None,
    folds: Annotated[
        int, Field(ge=0, le=50, description="Folds of cross-validation; 0 skips the scoring")
    ] = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> Trained:
    """Fit a model to samples, of floods or of any amount."""
    from overbank_flood.modelling.fitting import Method
    from overbank_flood.modelling.search import Search
    from overbank_flood.modelling.trial import Trial, blocks_of, own_scores
    from overbank_flood.sampling.columns import Samples

    if folds == 1:
        raise InputError("folds", "one fold leaves nothing to train on; choose 0, or 2 or more")
    given = Samples.read(samples, target, task, names, context.note)
    tuning = Search.of(search, space, trials, search_folds)
    method = Method(
        learner, parameters or {}, given.names, seed, context, tuning, given.task, given.target
    )
    trial = Trial.of_samples(given, folds, block_size, seed) if folds else None
    blocks = trial.blocks if trial else blocks_of(given.table, block_size)
    context.progress(0, f"Fitting {learner}")
    fitted = method.finish(given.table, blocks.groups if blocks else None)
    scores: Document = {}
    if trial:
        scores = own_scores(
            trial, method, lambda done: context.progress(0.15 + 0.85 * done, "Scoring")
        )
    if tuning:
        scores |= {"parameters": fitted.about.parameters, "search": fitted.about.search}
    return Trained(fitted.model, scores)


class Predicted(NamedTuple):
    prediction: Annotated[
        Raster | Table,
        Field(description="For floods an index from 0 to 1, unless its unit says probability"),
    ]
    applicability: Annotated[
        Raster | Table, Field(description="1 where the factors are like those trained on, else 0")
    ]


@process(id="predict", version="1.0.0")
def predict(
    model: StoredModel,
    factors: Annotated[
        Stack | Table | Features, Field(description="The model's factors, as layers or as columns")
    ],
    *,
    area: Area = None,
    prevalence: Annotated[
        float | None,
        Field(
            gt=0, lt=1, description="The true share of land flooded; makes the index a probability"
        ),
    ] = None,
    context: Context,
) -> Predicted:
    """Apply a model to factors, which are matched by name.

    A cell that lacks some factors is still mapped, and is counted and marked as not applicable.
    """
    import pandas as pd

    from overbank.api.grid import Grid
    from overbank.api.masks import mask
    from overbank_flood.modelling import mapping
    from overbank_flood.modelling.fitting import Fitted

    fitted = Fitted.open(model, context)
    about = fitted.about
    if isinstance(factors, pd.DataFrame):
        features, unusable = about.encoder.encode_table("factors", factors)
        mapping.note_unusable(about.encoder, unusable.sum(axis=1), "rows", context.note)
        scores = fitted.score(features)
        applies = (fitted.domain.covers(features) & ~unusable.any(axis=0)).astype(int)
    else:
        within = None if area is None else mask("area", area, Grid.of(factors), context.note)
        scores, applies = mapping.predict_stack(fitted, factors, within, context)
    if prevalence:
        scores = mapping.at_prevalence(scores, about, prevalence)
    if isinstance(factors, pd.DataFrame):
        table = pd.DataFrame(factors.drop(columns="geometry", errors="ignore"))
        return Predicted(table.assign(prediction=scores), table.assign(applicability=applies))
    grid, units = Grid.of(factors), "probability" if prevalence else about.units
    look = looks.INDEX if about.task == "classification" else {}
    probe = {} if prevalence else {"probe": explain_place.id}
    return Predicted(
        grid.raster(scores, units=units).assign_attrs(look | probe),
        grid.raster(applies).assign_attrs(looks.APPLICABILITY),
    )


class Explained(NamedTuple):
    importance: Annotated[
        Table, Field(description="Each factor's mean effect, and its correlation with the map")
    ]
    values: Annotated[Explanation, Field(description="SHAP values, with their base and unit")]
    plots: Annotated[Page, Field(description="Importance, beeswarm, dependence and one sample")]
    contributions: Annotated[Stack | None, Field(description="A map of each factor's effect")]
    leading: Annotated[Raster | None, Field(description="The factor with the largest effect")]


@process(id="explain", version="1.0.0")
def explain(
    model: StoredModel,
    samples: Annotated[
        Table | Features | None, Field(description="Rows to explain; by default, cells of the map")
    ] = None,
    *,
    factors: Annotated[Stack | None, Field(description="The factor layers, to make maps")] = None,
    max_samples: Annotated[
        int | None,
        Field(ge=1, description="By default 1,000 for trees and linear models, else 200"),
    ] = None,
    max_cells: Annotated[
        int | None,
        Field(ge=1, description="Beyond this, maps are coarser; 500,000, or else 10,000"),
    ] = None,
    dependence: Annotated[
        list[str] | None, Field(description="Factors to plot; by default the leading six")
    ] = None,
    row: Annotated[
        int | None,
        Field(ge=0, description="The sample to plot alone, from 0; by default the highest"),
    ] = None,
    seed: Seed = SEED,
    context: Context,
) -> Explained:
    """Say how much each factor raised or lowered a model's output (SHAP).

    The base value and a row's values add up to its output, in the unit that is stated.
    """
    from overbank_flood.modelling import explaining, plots
    from overbank_flood.modelling.fitting import Fitted
    from overbank_flood.pages import render

    fitted = Fitted.open(model, context)
    cells = samples if factors is None else explaining.even_cells(fitted, factors, seed)
    if cells is None:
        raise InputError("samples", "give samples or factors to explain")
    samples = cells if samples is None else samples
    if unknown := set(dependence or ()) - set(fitted.about.factors):
        raise InputError("dependence", f"the model has no factor {', '.join(sorted(unknown))}")
    if (row or 0) >= len(samples):
        raise InputError("row", f"there are only {len(samples):,} samples")
    context.progress(0, "Explaining samples")
    account = explaining.Account.of(fitted, samples, max_samples, seed, row)
    if len(account.table) < len(samples) and factors is None:
        context.note(
            f"{len(account.table):,} of {len(samples):,} samples are explained; see max_samples."
        )
    importance, maps = account.importance(cells), None
    if factors is not None:
        maps = explaining.contribution_maps(fitted, factors, max_cells, seed, context)
    sections = plots.sections(account, importance, dependence, row, maps)
    page = render(
        "document.html", title=f"Explanation of the {model.learner} model", sections=sections
    )
    return Explained(importance, account.for_shap(), page, *(maps or (None, None)))


class ExplainedPlace(NamedTuple):
    place: Annotated[
        Document, Field(description="Its value, the base value, and each factor's value and effect")
    ]


@process(id="explain-place", version="1.0.0")
def explain_place(
    model: StoredModel,
    factors: Factors,
    longitude: Annotated[float, Field(ge=-180, le=180, description="Degrees east, WGS 84")],
    latitude: Annotated[float, Field(ge=-90, le=90, description="Degrees north, WGS 84")],
    *,
    seed: Seed = SEED,
    context: Context,
) -> ExplainedPlace:
    """Say why one place has its score: how much each factor raised or lowered it (SHAP)."""
    from overbank_flood.modelling.explaining import at_place
    from overbank_flood.modelling.fitting import Fitted

    return ExplainedPlace(at_place(Fitted.open(model, context), factors, longitude, latitude, seed))


ClassMethod = Annotated[
    Literal["natural-breaks", "equal-intervals", "quantiles"],
    Field(description="How to find the breaks. Equal intervals of an index run from 0 to 1"),
]


class Classified(NamedTuple):
    classes: Annotated[Raster, Field(description="Classes from 1, the lowest")]
    breaks: Annotated[list[float], Field(description="The highest value of each class but the top")]


@process(id="classify", version="1.0.0")
def classify(
    raster: Annotated[Raster, Field(description="The values to class, such as a prediction")],
    *,
    method: ClassMethod = "natural-breaks",
    count: Annotated[int, Field(ge=2, le=50, description="How many classes")] = 5,
    breaks: Annotated[
        list[float] | None,
        Field(min_length=1, max_length=49, description="Your own breaks, in place of a method's"),
    ] = None,
    floor: Annotated[
        float | None, Field(description="Values below this are left unclassed, as class 0")
    ] = None,
    context: Context,
) -> Classified:
    """Sort a map's values into classes."""
    import json

    import numpy as np

    from overbank.api.grid import Grid
    from overbank_flood import breaks as science

    values = raster.to_numpy()
    if all(np.isnan(row).all() for row in values):
        raise InputError("raster", "every cell is no data")
    below = None if floor is None else values < floor
    classed = values if below is None or breaks else np.where(below, np.nan, values)
    if below is not None and np.isnan(classed).all():
        classed = np.array([floor], np.float32)
    if breaks:
        if any(lower >= upper for lower, upper in pairwise(breaks)):
            raise InputError("breaks", "each must be greater than the one before")
        found = np.array(breaks)
    elif method == "natural-breaks":
        found = science.natural(classed, count)
    elif method == "quantiles":
        found = science.quantiles(classed, count)
    else:
        span = (0, 1) if raster.attrs.get("units") in ("index", "probability") else None
        found = science.equal_intervals(classed, count, span)
    if not breaks and len(found) < count - 1:
        context.note(
            f"The map has too few distinct values for {count} classes: it has {len(found) + 1}."
        )
    codes = science.assign(values, found)
    names = (
        CLASS_NAMES if len(found) == 4 else [f"class {code + 1}" for code in range(len(found) + 1)]
    )
    labels = dict(enumerate(names, 1))
    if below is not None:
        codes[below], labels = 0, {0: "unclassed"} | labels
    classes = Grid.of(raster).raster(codes, labels=json.dumps(labels)).assign_attrs(looks.CLASSES)
    return Classified(classes, found.tolist())
