"""The process that classes a map. It imports its science when it runs."""

from typing import Annotated, Literal, NamedTuple

from overbank.api import (
    Context,
    Field,
    Form,
    Raster,
    process,
)
from overbank_flood import groups

ClassMethod = Annotated[
    Literal["natural-breaks", "equal-intervals", "quantiles"] | None,
    Field(
        title="How to find the breaks",
        description="How to find the class breaks. By default a prediction keeps its model's "
        "breaks if it has any, and otherwise natural breaks are used. Equal intervals of an "
        "index run from 0 to 1.",
    ),
    Form(
        default="The model's own, or else natural breaks",
        choices={
            "natural-breaks": "Natural breaks",
            "equal-intervals": "Equal intervals",
            "quantiles": "Equal areas (quantiles)",
        },
    ),
]
Level = Annotated[float, Field(ge=-1e38, le=1e38)]


class Classified(NamedTuple):
    classes: Annotated[Raster, Field(description="The class of each cell, from 1 for the lowest.")]
    breaks: Annotated[
        list[float],
        Field(description="The highest value of each class but the top one, in the raster's unit."),
    ]


@process(
    id="classify", version="1.1.0", title="Classify a map", group=groups.USING_MAPS, tiled=True
)
def classify(
    raster: Annotated[
        Raster, Field(title="Map", description="The map to classify, such as a prediction.")
    ],
    *,
    method: ClassMethod = None,
    count: Annotated[
        int, Field(ge=2, le=50, title="Number of classes", description="The number of classes.")
    ] = 5,
    breaks: Annotated[
        list[Level] | None,
        Field(
            min_length=1,
            max_length=49,
            title="Your own breaks",
            description="Your own class breaks, in rising order and in the raster's unit. They "
            "replace method and count.",
            examples=[[0.2, 0.4, 0.6, 0.8]],
        ),
        Form(default="Found by the method"),
    ] = None,
    floor: Annotated[
        Level | None,
        Field(
            title="Leave unclassed below",
            description="Values below this, in the raster's unit, are left unclassed as class 0. "
            "By default all values are classed.",
        ),
        Form(default="All values are classed"),
    ] = None,
    context: Context,
) -> Classified:
    """Sort a map's values into classes."""
    from overbank_flood.modelling.map_classes import classify_map
    from overbank_flood.sampling.fingerprints import carried

    classes, found = classify_map(raster, method, count, breaks, floor, context.note)
    return Classified(classes.assign_attrs(carried(raster.attrs)), found)
