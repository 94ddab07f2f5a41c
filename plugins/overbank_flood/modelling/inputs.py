"""Inputs that several processes share, so that each is described once."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from overbank.api import Field, LearnerName, Model

LEARNER = "xgboost"
FOLDS = 5
TRIALS = 30
SEARCH_FOLDS = 5


class Range(TypedDict):
    """Whole ends give whole values."""

    low: int | float
    high: int | float
    log: NotRequired[bool]


LearnerChoice = Annotated[LearnerName, Field(description="The kind of model")]
Parameters = Annotated[
    dict[str, Any] | None,
    Field(description="The learner's settings, under its own library's names"),
]
FoldCount = Annotated[int, Field(ge=2, le=50, description="Folds of cross-validation")]
BlockSize = Annotated[
    float | None,
    Field(ge=1, description="Side of the squares held out, m; by default about 40 cover the area"),
]
StoredModel = Annotated[Model, Field(description="A model, as the train process gives it")]
SearchMethod = Annotated[
    Literal["none", "grid", "bayesian"] | None,
    Field(description="How to tune the parameters that are not given; repeated in every fold"),
]
SearchSpace = Annotated[
    dict[str, Annotated[list[Any], Field(min_length=1)] | Range] | None,
    Field(description="What to try for each parameter: a list, or low, high and log"),
]
Trials = Annotated[int, Field(ge=1, le=1000, description="Trials of a Bayesian search")]
SearchFolds = Annotated[int, Field(ge=2, le=50, description="Folds that score each trial")]
