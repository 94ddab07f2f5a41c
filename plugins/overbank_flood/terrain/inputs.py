"""Inputs that several processes share, so that each is described once."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from overbank.api import Around, FactorName, Features, Field, Mosaic, Raster
from overbank.api.units import height_unit

DROP = 5.0
DROPS = (5.0, 10.0, 15.0, 20.0, 50.0, 100.0)
STREAM_AREA = 1.0

Dem = Annotated[
    Mosaic,
    Field(
        title="DEM",
        description="The digital elevation model: one raster of the land's height, or several "
        "tiles of one grid, or a folder or zip of them.",
    ),
]
ZUnit = Annotated[
    Annotated[Literal["m", "ft", "us-ft", "dm", "cm", "mm"], BeforeValidator(height_unit)] | None,
    Field(
        title="Unit of height",
        description="The unit of the DEM's heights. By default it is read from the file, or "
        "else is metres.",
    ),
]
FindSea = Annotated[
    bool,
    Field(
        description="Whether to look for the sea: 1 km² or more of level water, at 0 m or at "
        "low tide, that reaches the DEM's edge."
    ),
]
BREACHING = (
    "How water gets out of a depression. To breach is to cut through the road or bridge that dams "
    "it, and to fill only what is left."
)
Depressions = Annotated[
    Literal["breach", "fill"] | None,
    Field(description=f"{BREACHING} By default, a DEM is breached if its cells are under 12 m."),
]
Water = Annotated[
    Raster | Features | None,
    Field(
        description="Permanent rivers and lakes, as lines, polygons, or a raster with 1 for water."
    ),
]
Inflows = Annotated[
    Raster | Features | None,
    Field(
        description="The rivers that enter across the DEM's edge, as points with a column "
        "area_km2 or as a raster of upstream area in km². By default they are looked for, and "
        "their size is guessed."
    ),
]
RequiredWater = Annotated[
    Raster | Features,
    Field(description="The rivers and lakes, as lines, polygons, or a raster with 1 for water."),
]
Drops = Annotated[
    list[Annotated[float, Field(gt=0, le=1000)]] | None,
    Field(
        min_length=1,
        max_length=20,
        description="The values of drop to compare in flow_change, in metres. The default is "
        "5, 10, 15, 20, 50 and 100.",
        examples=[[5, 20]],
    ),
]
Drop = Annotated[
    float,
    Field(
        ge=0,
        le=1000,
        description="How far the mapped water is lowered so that the flow follows it, in metres.",
    ),
]
StreamArea = Annotated[
    float, Field(gt=0, description="The upstream area at which a stream begins, in km².")
]
ExtraNames = Annotated[
    list[FactorName] | None,
    Field(
        title="Extra factors",
        description="Factors to derive as well as the others. If ndvi is among them, the "
        "layers named red and nir are used only to derive it.",
        examples=[["curvature", "spi"]],
    ),
]
Area = Annotated[
    Raster | Features | None,
    Field(
        description="The area to map, as polygons or a raster with 1 inside. By default it is "
        "wherever there is data."
    ),
]
Layers = Annotated[
    dict[str, Raster | Features] | None,
    Field(
        description="Your own layers, such as rain or land cover, each under a name. They may "
        "be rasters or features, in any CRS."
    ),
    Around("dem"),
]
Categorical = Annotated[
    list[str] | None,
    Field(
        description="The names of the layers that hold class codes. By default these are the "
        "layers of text, and those with at most 32 whole values.",
        examples=[["landcover"]],
    ),
]
Continuous = Annotated[
    list[str] | None,
    Field(
        description="The names of the layers that hold amounts, but have so few whole values "
        "that they would be taken for class codes.",
        examples=[["curve_number"]],
    ),
]
Counts = Annotated[
    list[str] | None,
    Field(
        description="The names of the layers that hold counts, such as of people. Their "
        "totals are kept when they are resampled.",
        examples=[["population"]],
    ),
]
Distances = Annotated[
    dict[str, Raster | Features] | None,
    Field(
        description="Features to measure the distance to, such as manholes, each under a "
        "name. Each gives a factor NAME_distance, in metres."
    ),
]
