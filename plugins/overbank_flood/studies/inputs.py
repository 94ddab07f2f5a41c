"""Inputs that several studies share, so that each is described once."""

from typing import Annotated

from overbank.api import FactorName, Field, LearnerName, SamplerName

RECIPE = Field(description="The set of defaults to start from: our own, or a paper's.")

Title = Annotated[str, Field(max_length=200, description="The heading of the report.")]
Simulated = Annotated[
    bool, Field(description="Whether the floods are simulated. Every result then says so.")
]
Names = Annotated[
    list[FactorName] | None,
    Field(
        title="Factors",
        description="The factors to derive from the DEM. By default they are the recipe's.",
        examples=[["floodplain_index", "floodplain", "slope"]],
    ),
]
Sampler = Annotated[
    SamplerName | None,
    Field(description="How the non-flood cells are chosen. By default it is the recipe's way."),
]
Ratio = Annotated[
    float | None,
    Field(
        gt=0,
        le=1000,
        description="How many non-flood cells to take for each flood cell. The default recipe "
        "takes enough to make 30,000, and at least 3.",
    ),
]
MaxFloods = Annotated[
    int | None,
    Field(ge=2, description="The most flood cells to train on. The default recipe takes 5,000."),
]
Learner = Annotated[
    LearnerName | None,
    Field(description="The kind of model. That of the default recipe is anchored."),
]
