"""Inputs that several processes share, so that each is described once."""

from typing import Annotated, Any

from overbank.api import Field, LearnerName

LEARNER = "xgboost"
FOLDS = 5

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
