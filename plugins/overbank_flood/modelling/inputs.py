"""Inputs that several processes share, so that each is described once."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from overbank.api import Field, LearnerName, Model, Task

FOLDS = 5
TRIALS = 30
SEARCH_FOLDS = 5


class Range(TypedDict):
    """A range to search. If both ends are whole numbers, so is every value tried."""

    low: int | float
    high: int | float
    log: NotRequired[bool]


def default_learner(names: Collection[str], task: Task = "classification") -> str:
    anchors = task == "classification" and {"floodplain_index", "rain"}.intersection(names)
    return "anchored" if anchors else "xgboost"


LearnerChoice = Annotated[
    LearnerName | None,
    Field(
        description="The kind of model. The default is anchored for a model of floods that "
        "has floodplain_index or rain among its factors, and otherwise xgboost."
    ),
]
Parameters = Annotated[
    dict[str, Any] | None,
    Field(
        description="The learner's settings, under the names that its own library uses. Any "
        "that are left out keep their defaults.",
        examples=[{"max_depth": 4, "learning_rate": 0.1}],
    ),
]
FoldCount = Annotated[
    int, Field(ge=2, le=50, description="The number of folds in cross-validation.")
]
BlockSize = Annotated[
    float | None,
    Field(
        ge=1,
        description="The side of the square blocks of land that cross-validation holds out, "
        "in metres. By default about 40 blocks cover the area.",
    ),
]
StoredModel = Annotated[
    Model, Field(description="A model, as the train process or a study gives it.")
]
SearchMethod = Annotated[
    Literal["none", "grid", "bayesian"] | None,
    Field(
        description="How to search for the best values of the settings that parameters leaves "
        "out. The search is repeated within every fold. By default there is none."
    ),
]
SearchSpace = Annotated[
    dict[str, Annotated[list[Any], Field(min_length=1)] | Range] | None,
    Field(
        description="The values to try for each setting: a list, or a range with low, high "
        "and optionally log. By default each learner has its own lists.",
        examples=[
            {"max_depth": [3, 5, 7], "learning_rate": {"low": 0.01, "high": 0.3, "log": True}}
        ],
    ),
]
Trials = Annotated[
    int, Field(ge=1, le=1000, description="The number of trials in a Bayesian search.")
]
SearchFolds = Annotated[
    int, Field(ge=2, le=50, description="The number of folds that score each trial of a search.")
]
