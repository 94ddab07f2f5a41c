"""Inputs that several processes share, so that each is described once."""

from typing import Annotated, Literal

from overbank.api import Features, Field, Raster, SamplerName, Stack, Table

SAMPLER = "random"
RATIO = 3.0
MAX_FLOODS = 3000
SEED = 0

Factors = Annotated[Stack, Field(description="Factor layers, as the factors process gives them")]
Floods = Annotated[
    Raster | Features,
    Field(
        title="Flood record",
        description="Where it has flooded: points, lines, polygons, a table with coordinates, or a "
        "raster of 1 flooded, 0 dry and no data unknown",
    ),
]
Surveyed = Annotated[
    Raster | Features | None,
    Field(description="Where the record can be trusted; by default, everywhere that is mapped"),
]
SamplerChoice = Annotated[SamplerName, Field(description="How non-flood cells are chosen")]
Ratio = Annotated[float, Field(gt=0, le=1000, description="Non-flood cells for each flood cell")]
MaxFloods = Annotated[int, Field(ge=2, description="The most flood cells to train on")]
Seed = Annotated[int, Field(ge=0, lt=2**31, description="Fixes every random choice")]
SamplerParameters = Annotated[
    dict[str, Annotated[float, Field(gt=0)]] | None,
    Field(description="The sampler's settings: a buffer's distance (500 m), an SVM's nu (0.1)"),
]
SampleTable = Annotated[Table | Features, Field(description="A column per factor, and a target")]
Target = Annotated[str, Field(description="The column to learn: 1 and 0, or an amount")]
TaskChoice = Annotated[
    Literal["classification", "regression"] | None,
    Field(description="By default, whichever the target's values suit"),
]
Columns = Annotated[
    list[str] | None,
    Field(description="Columns to learn from; by default all but coordinates and identifiers"),
]
