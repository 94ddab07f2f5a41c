"""Inputs that the gauge processes share, so that each is described once."""

from typing import Annotated, Literal

from overbank.api import Features, Field, Mosaic, Raster, Table

type Unit = Literal["m", "cm", "ft", "mm", "in", "km2", "mi2", "m/s", "km/h", "mph", "kt"]

Gauges = Annotated[
    Features,
    Field(
        description="The gauges, each with an identifier, as points or as a table with coordinates."
    ),
]
Peaks = Annotated[
    Table,
    Field(
        description="A table with a row for each gauge and event, which gives the peak level "
        "and optionally the level before."
    ),
]
LevelUnit = Annotated[
    Literal["m", "cm", "ft"],
    Field(description="The unit of the peak levels, and of the levels before them."),
]
Roles = Annotated[
    dict[Literal["gauge", "event", "peak", "before"], str] | None,
    Field(
        description="Which column of peaks holds the gauge, the event, the peak and the level "
        "before. By default each is found by its name.",
        examples=[{"gauge": "site_no", "peak": "crest_ft"}],
    ),
]
OwnColumns = Annotated[
    list[str] | None,
    Field(
        description="The columns of gauges and peaks to learn from. By default they are all "
        "the numbers that were known before the peak.",
        examples=[["imperviousness"]],
    ),
]
Units = Annotated[
    dict[str, Unit] | None,
    Field(
        description="The units of columns, stations and layers, by name. Those named are "
        "converted to metric units, and the rest are used as they are.",
        examples=[{"rain": "in", "wind": "mph"}],
    ),
]
OptionalDem = Annotated[
    Mosaic | None,
    Field(
        description="A DEM. If it is given, each gauge's watershed is outlined and described too."
    ),
]
GaugeLayers = Annotated[
    dict[str, Raster] | None,
    Field(
        description="Rasters to read at each gauge, each under a name such as imperviousness. "
        "One for a single event is named NAME.EVENT, such as rain.ida."
    ),
]
Stations = Annotated[
    dict[str, Features] | None,
    Field(
        description="Stations' readings to interpolate to each gauge, each under a name such "
        "as rain, wind or surge. Each needs a column of events."
    ),
]
Tracks = Annotated[
    Features | None,
    Field(
        description="The storms' tracks, as lines or positions, with a column of events. They "
        "give the feature track_distance, in metres."
    ),
]
Landmarks = Annotated[
    dict[str, Features] | None,
    Field(
        description="Features to measure the distance to, such as a coast or a river, each "
        "under a name. Each gives NAME_distance, in metres."
    ),
]
