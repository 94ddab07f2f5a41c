"""The processes that fit and apply a model. Each imports its science when it runs."""

from dataclasses import replace
from typing import Annotated, NamedTuple

from overbank.api import (
    Context,
    Document,
    Features,
    Field,
    Form,
    InputError,
    Model,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood import groups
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
            description="The model's scores in cross-validation, and the results of any search. "
            "They are of these samples, and not of the land."
        ),
    ]


@process(id="train", version="1.1.0", title="Train a model", group=groups.BUILDING_MODELS)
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
            title="Folds of the test",
            description="The number of folds in cross-validation. With 0, the model is not scored.",
        ),
        Form(groups.TESTING),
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
    from overbank_flood.sampling.fingerprints import carried

    if folds == 1:
        raise InputError("folds", "one fold leaves nothing to train on; choose 0, or 2 or more")
    given = Samples.read(samples, target, task, names, context.note)
    tuning = Search.of(search, space, trials, search_folds)
    learner = learner or default_learner(given.names, given.task)
    spec = ModelSpec(
        learner, parameters or {}, given.names, seed, context, tuning, given.task, given.target
    )
    model, scores = fit_and_score(spec, given, folds, block_size, context)
    return Trained(replace(model, metadata=model.metadata | carried(samples.attrs)), scores)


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


@process(
    id="predict", version="1.1.0", title="Apply a model", group=groups.BUILDING_MODELS, tiled=True
)
def predict(
    model: StoredModel,
    factors: Annotated[
        Stack | Table | Features,
        Field(
            title="Factors",
            description="The factors that the model needs, as layers or as the columns of a table.",
        ),
    ],
    *,
    area: Area = None,
    prevalence: Annotated[
        float | None,
        Field(
            gt=0,
            lt=1,
            title="Share of the land that floods",
            description="The share of the land that truly floods, from 0 to 1. If it is given, "
            "the output is a probability and not an index.",
        ),
        Form(default="Not known, so an index is given"),
    ] = None,
    context: Context,
) -> Predicted:
    """Apply a model to factors, which are matched by name.

    A cell that lacks some factors is still mapped, and is counted and marked as not applicable.
    """
    import pandas as pd

    from overbank_flood.modelling.fitting import FittedModel
    from overbank_flood.modelling.prediction import predict_map, predict_table
    from overbank_flood.sampling.fingerprints import carried

    fitted = FittedModel.open(model, context)
    if not isinstance(factors, pd.DataFrame):
        prediction, applicability = predict_map(fitted, factors, area, prevalence, context)
        return Predicted(prediction.assign_attrs(carried(model.metadata)), applicability)
    if area is not None:
        raise InputError("area", "it cuts out a map, and these factors are a table. Leave it out.")
    return Predicted(*predict_table(fitted, factors, prevalence, context.note))
