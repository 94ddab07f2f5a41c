"""Inputs that several processes share, so that each is described once."""

from typing import Annotated

from overbank.api import Features, Field, Raster, SamplerName, Stack

SAMPLER = "random"
RATIO = 5.0
MAX_FLOODS = 4000
SEED = 0

Factors = Annotated[Stack, Field(description="Factor layers, as the factors process gives them")]
Floods = Annotated[
    Raster | Features,
    Field(
        description="The flood record: points, lines, polygons, a table with coordinates, or a "
        "raster of 1 flooded, 0 dry and no data unknown"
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
