"""Inputs that the gauge processes share, so that each is described once."""

from typing import Annotated, Literal

from overbank.api import Features, Field, Mosaic, Raster, Table

type Unit = Literal["m", "cm", "ft", "mm", "in", "km2", "mi2", "m/s", "km/h", "mph", "kt"]

Gauges = Annotated[
    Features, Field(description="Points with an identifier, or a table with coordinates")
]
Peaks = Annotated[Table, Field(description="A row for each gauge and event, with its peak level")]
LevelUnit = Annotated[
    Literal["m", "cm", "ft"], Field(description="Unit of the peaks and the levels before")
]
Roles = Annotated[
    dict[Literal["gauge", "event", "peak", "before"], str] | None,
    Field(description="The columns of peaks with these roles, if their names do not show it"),
]
OwnColumns = Annotated[
    list[str] | None,
    Field(
        description="Columns to learn from; by default all numbers that were known before the peak"
    ),
]
Units = Annotated[
    dict[str, Unit] | None,
    Field(description="Units of columns, stations and layers by name; these are made metric"),
]
OptionalDem = Annotated[Mosaic | None, Field(description="For features of the gauges' watersheds")]
GaugeLayers = Annotated[
    dict[str, Raster] | None,
    Field(
        description="Rasters by NAME, such as imperviousness, or by NAME.EVENT, such as rain.ida"
    ),
]
Stations = Annotated[
    dict[str, Features] | None,
    Field(description="Readings by name, such as rain, wind or surge, with a column of events"),
]
Tracks = Annotated[
    Features | None,
    Field(description="Storms' tracks, as lines or positions, with a column of events"),
]
Landmarks = Annotated[
    dict[str, Features] | None,
    Field(description="Features by name, such as coast or river; each gives NAME_distance"),
]
