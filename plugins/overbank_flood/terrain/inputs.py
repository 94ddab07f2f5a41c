"""Inputs that several processes share, so that each is described once."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from overbank.api import Around, Features, Field, Mosaic, Raster
from overbank_flood.terrain.units import height_unit

DROP = 5.0
DROPS = (5.0, 10.0, 15.0, 20.0, 50.0, 100.0)
STREAM_AREA = 1.0

Dem = Annotated[
    Mosaic,
    Field(title="DEM", description="The height of the land: one raster, or tiles of one grid"),
]
ZUnit = Annotated[
    Annotated[Literal["m", "ft", "us-ft", "dm", "cm"], BeforeValidator(height_unit)] | None,
    Field(
        title="Unit of height",
        description="Unit of the DEM's heights, if its file does not say and it is not metres",
    ),
]
FindSea = Annotated[
    bool,
    Field(description="Take 1 km² or more at exactly 0 m that reaches the DEM's edge as the sea"),
]
Water = Annotated[
    Raster | Features | None,
    Field(description="Permanent rivers and lakes: lines, polygons, or a raster with 1 for water"),
]
RequiredWater = Annotated[
    Raster | Features,
    Field(description="Rivers and lakes: lines, polygons, or a raster with 1 for water"),
]
Drops = Annotated[
    list[Annotated[float, Field(gt=0, le=1000)]] | None,
    Field(min_length=1, max_length=20, description="Drops to compare, m; by default 5 to 100"),
]
Drop = Annotated[
    float, Field(ge=0, le=1000, description="How far water is lowered to steer the flow, m")
]
StreamArea = Annotated[
    float, Field(gt=0, description="Upstream area at which a stream begins, km²")
]
Area = Annotated[
    Raster | Features | None,
    Field(description="Where to make the map; by default, wherever there is data"),
]
Layers = Annotated[
    dict[str, Raster | Features] | None,
    Field(description="Your own layers by name, such as rain or land cover, in any CRS"),
    Around("dem"),
]
Categorical = Annotated[
    list[str] | None, Field(description="The layers that hold class codes, such as land cover")
]
Continuous = Annotated[
    list[str] | None, Field(description="The layers that hold amounts, even if few and whole")
]
Counts = Annotated[
    list[str] | None, Field(description="The layers whose total must be kept, such as people")
]
Distances = Annotated[
    dict[str, Raster | Features] | None,
    Field(description="Features by name, such as manholes; each gives a factor NAME_distance"),
]
