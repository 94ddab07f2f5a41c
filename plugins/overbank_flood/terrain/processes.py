"""The terrain processes. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, FactorName, Field, Raster, Stack, process
from overbank_flood.terrain.inputs import (
    DROP,
    STREAM_AREA,
    Area,
    Categorical,
    Continuous,
    Counts,
    Dem,
    Distances,
    Drop,
    FindSea,
    Layers,
    StreamArea,
    Water,
    ZUnit,
)


class Flow(NamedTuple):
    filled: Annotated[Raster, Field(description="The DEM with its depressions filled, m")]
    direction: Annotated[
        Raster, Field(description="ESRI codes: 1 east, 2 south-east ... 128 north-east; 0 outlet")
    ]
    area: Annotated[Raster, Field(description="Area that drains through each cell, km²")]


@process(id="flow", version="1.0.0")
def flow(
    dem: Dem,
    *,
    z_unit: ZUnit = None,
    water: Water = None,
    drop: Drop = DROP,
    find_sea: FindSea = True,
    context: Context,
) -> Flow:
    """Fill a DEM's depressions and route water over it (D8).

    The DEM's edge and the sea are outlets. Water, if given, steers the flow but changes no height.
    """
    from overbank_flood.terrain import routing

    drainage, _ = routing.drain(dem, z_unit, find_sea, water, drop, context)
    grid = drainage.dem.grid
    return Flow(
        grid.raster(drainage.filled, units="m"),
        grid.raster(routing.esri_codes(drainage), kind="categorical"),
        grid.raster(drainage.area, units="km2"),
    )


class Hand(NamedTuple):
    hand: Annotated[Raster, Field(description="Height above the stream drained to, m")]
    streams: Annotated[Raster, Field(description="1 on a stream, else 0")]


@process(id="hand", version="1.0.0")
def hand(
    dem: Dem,
    *,
    stream_area: Annotated[
        float | None,
        Field(
            gt=0, description="Upstream area at which a stream begins, km²; 1 if there is no water"
        ),
    ] = None,
    z_unit: ZUnit = None,
    water: Water = None,
    drop: Drop = DROP,
    find_sea: FindSea = True,
    context: Context,
) -> Hand:
    """Find each cell's height above the stream that it drains to (HAND).

    The streams are the water given, the cells that drain the stream area, or both if both are
    given. Land that drains off the data before it meets a stream has no value, and is counted.
    """
    from overbank_flood.terrain import routing

    drainage, wet = routing.drain(dem, z_unit, find_sea, water, drop, context)
    streams = routing.streams(drainage, wet, stream_area)
    return Hand(routing.hand(drainage, streams), routing.stream_raster(drainage, streams))


class Factors(NamedTuple):
    factors: Annotated[Stack, Field(description="One layer for each factor, on the DEM's grid")]


@process(id="factors", version="1.0.0")
def factors(
    dem: Dem,
    *,
    names: Annotated[
        list[FactorName] | None,
        Field(description="Factors to derive; by default, those of the default study"),
    ] = None,
    layers: Layers = None,
    categorical: Categorical = None,
    continuous: Continuous = None,
    counts: Counts = None,
    distances: Distances = None,
    water: Water = None,
    area: Area = None,
    stream_area: StreamArea = STREAM_AREA,
    drop: Drop = DROP,
    z_unit: ZUnit = None,
    find_sea: FindSea = True,
    context: Context,
) -> Factors:
    """Derive flood factors from a DEM, and align your own layers with them.

    Water is routed over the whole DEM before the area is cut out. The rivers of hand,
    river_distance and river_direction are the water given, or else the streams of the stream area.
    """
    from overbank_flood.terrain.catalogue import DEFAULT_NAMES
    from overbank_flood.terrain.layers import declared_quantities
    from overbank_flood.terrain.stacking import Request, build_stack

    request = Request(
        names=list(dict.fromkeys(DEFAULT_NAMES if names is None else names)),
        layers=layers or {},
        quantities=declared_quantities(layers, categorical, continuous, counts),
        distances=distances or {},
    )
    return Factors(
        build_stack(dem, z_unit, find_sea, water, drop, stream_area, area, request, context)
    )
