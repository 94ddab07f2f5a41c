"""The modelling processes. Each imports its science when it runs."""

from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from overbank.api import (
    Context,
    Document,
    Features,
    Field,
    InputError,
    Model,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood.modelling.inputs import FOLDS, LEARNER, BlockSize, LearnerChoice, Parameters
from overbank_flood.sampling.inputs import SEED, Seed
from overbank_flood.terrain.inputs import Area

CLASS_NAMES = ("very low", "low", "medium", "high", "very high")


class Trained(NamedTuple):
    model: Annotated[Model, Field(description="The model, fitted on all the samples")]
    scores: Annotated[Document, Field(description="Cross-validation on these samples")]


@process(id="train", version="1.0.0")
def train(
    samples: Annotated[Table | Features, Field(description="A column per factor, and a label")],
    *,
    learner: LearnerChoice = LEARNER,
    parameters: Parameters = None,
    names: Annotated[
        list[str] | None,
        Field(description="Columns to learn from; by default all but coordinates and identifiers"),
    ] = None,
    folds: Annotated[
        int, Field(ge=0, le=50, description="Folds of cross-validation; 0 skips the scoring")
    ] = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    context: Context,
) -> Trained:
    """Fit a model to samples."""
    from overbank_flood.modelling import training
    from overbank_flood.modelling.fitting import Method

    if folds == 1:
        raise InputError("folds", "one fold leaves nothing to train on; choose 0, or 2 or more")
    names = training.factor_names(samples, "label", names, context.note)
    samples = training.labelled(samples, "label", context.note)
    method = Method(learner, parameters or {}, names, seed, context)
    context.progress(0, f"Fitting {learner}")
    model = method.fit(samples).model
    context.progress(0.2, "Scoring on the samples")
    return Trained(model, training.score(method, samples, folds, block_size) if folds else {})


class Predicted(NamedTuple):
    prediction: Annotated[
        Raster | Table, Field(description="For floods, an index from 0 to 1; not a probability")
    ]


@process(id="predict", version="1.0.0")
def predict(
    model: Annotated[Model, Field(description="A model, as the train process gives it")],
    factors: Annotated[
        Stack | Table | Features, Field(description="The model's factors, as layers or as columns")
    ],
    *,
    area: Area = None,
    context: Context,
) -> Predicted:
    """Apply a model to factors, which are matched by name.

    A cell that lacks some factors is still mapped, and counted.
    """
    import pandas as pd

    from overbank.api.grid import Grid
    from overbank.api.masks import mask
    from overbank_flood.modelling import mapping
    from overbank_flood.modelling.fitting import Fitted

    fitted = Fitted.open(model, context)
    if isinstance(factors, pd.DataFrame):
        features, unusable = fitted.about.encoder.encode_table("factors", factors)
        mapping.note_unusable(fitted.about.encoder, unusable.sum(axis=1), "rows", context.note)
        table = pd.DataFrame(factors.drop(columns="geometry", errors="ignore"))
        return Predicted(table.assign(prediction=fitted.score(features)))
    grid = Grid.of(factors)
    within = None if area is None else mask("area", area, grid, context.note)
    return Predicted(
        grid.raster(mapping.predict_stack(fitted, factors, within, context), units="index")
    )


class Classified(NamedTuple):
    classes: Annotated[Raster, Field(description="Classes from 1, the lowest")]
    breaks: Annotated[list[float], Field(description="The highest value of each class but the top")]


@process(id="classify", version="1.0.0")
def classify(
    raster: Annotated[Raster, Field(description="The values to class, such as a prediction")],
    *,
    method: Annotated[
        Literal["natural-breaks", "equal-intervals", "quantiles"],
        Field(description="How to find the breaks. Equal intervals of an index run from 0 to 1"),
    ] = "natural-breaks",
    count: Annotated[int, Field(ge=2, le=50, description="How many classes")] = 5,
    breaks: Annotated[
        list[float] | None,
        Field(min_length=1, max_length=49, description="Your own breaks, in place of a method's"),
    ] = None,
    context: Context,
) -> Classified:
    """Sort a map's values into classes."""
    import json

    import numpy as np

    from overbank.api.grid import Grid
    from overbank_flood.modelling import breaks as science

    values = raster.to_numpy()
    if all(np.isnan(row).all() for row in values):
        raise InputError("raster", "every cell is no data")
    if breaks:
        if any(lower >= upper for lower, upper in pairwise(breaks)):
            raise InputError("breaks", "each must be greater than the one before")
        found = np.array(breaks)
    elif method == "natural-breaks":
        found = science.natural(values, count)
    elif method == "quantiles":
        found = science.quantiles(values, count)
    else:
        span = (0, 1) if raster.attrs.get("units") in ("index", "probability") else None
        found = science.equal_intervals(values, count, span)
    if not breaks and len(found) < count - 1:
        context.note(
            f"The map has too few distinct values for {count} classes: it has {len(found) + 1}."
        )
    named = {"labels": json.dumps(dict(enumerate(CLASS_NAMES, 1)))} if len(found) == 4 else {}
    classes = Grid.of(raster).raster(science.assign(values, found), kind="categorical", **named)
    return Classified(classes, found.tolist())
