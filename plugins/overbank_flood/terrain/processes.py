"""The terrain processes. Each imports its science when it runs."""

from typing import Annotated, Literal, NamedTuple

from overbank.api import (
    Context,
    FactorName,
    Features,
    Field,
    InputError,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood.terrain.inputs import (
    DROP,
    DROPS,
    STREAM_AREA,
    Area,
    Categorical,
    Continuous,
    Counts,
    Dem,
    Distances,
    Drop,
    Drops,
    FindSea,
    Layers,
    RequiredWater,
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


class Nhand(NamedTuple):
    nhand: Annotated[Raster, Field(description="Height above the water drained to, m")]
    flow_change: Annotated[Table, Field(description="Cells whose direction each drop changes")]


@process(id="nhand", version="1.0.0")
def nhand(
    dem: Dem,
    water: RequiredWater,
    *,
    drop: Drop = DROP,
    drops: Drops = None,
    z_unit: ZUnit = None,
    find_sea: FindSea = True,
    context: Context,
) -> Nhand:
    """Find each cell's height above the mapped water that it drains to (NHAND).

    The water is lowered to steer the flow, but heights come from the DEM as given, once filled.
    Low values are the ones at risk. Land that drains off the data first has no value.
    """
    from overbank_flood.terrain import routing

    drainage, wet = routing.drain(dem, z_unit, find_sea, water, drop, context)
    assert wet is not None
    heights, surface = routing.hand(drainage, wet), drainage.dem
    del drainage
    context.progress(0.25, "Comparing drops")
    return Nhand(heights, routing.flow_change(surface, wet, drops or DROPS))


class FoundWater(NamedTuple):
    water: Annotated[Raster, Field(description="1 on water, else 0, on the map's own grid")]


Colour = Annotated[
    list[Annotated[int, Field(ge=0, le=255)]] | None, Field(min_length=3, max_length=3)
]


@process(id="water-from-map", version="1.0.0")
def water_from_map(
    map: Annotated[Stack, Field(description="A georeferenced map: RGB bands, or a palette")],
    *,
    lower: Annotated[Colour, Field(description="Water's least red, green and blue")] = None,
    upper: Annotated[Colour, Field(description="Water's greatest red, green and blue")] = None,
    letter_size: Annotated[
        int, Field(ge=0, le=1000, description="Height of the tallest lettering, pixels; 0 keeps it")
    ] = 40,
    context: Context,
) -> FoundWater:
    """Find the rivers and lakes on a printed map by their colour.

    With no bounds, water is whatever is blue. Lettering in the water's colour is left out.
    """
    import numpy as np

    from overbank.api import require_memory
    from overbank.api.grid import NO_CODE, Grid
    from overbank_flood.terrain import map_water

    grid = Grid.of(map)
    require_memory("map", grid.shape, 60)
    rgb = map_water.colours(map)
    if lower or upper:
        coloured = map_water.in_bounds(rgb, lower or [0] * 3, upper or [255] * 3)
    else:
        coloured = map_water.without_specks(map_water.bluish(rgb))
    wet = map_water.without_lettering(coloured, rgb[0], letter_size) if letter_size else coloured
    if not wet.any():
        colour = "between lower and upper" if lower or upper else "blue"
        cause = "only lettering is" if coloured.any() else "nothing on it is"
        raise InputError("map", f"{cause} {colour}. Give the water's colour as lower and upper.")
    if removed := np.count_nonzero(coloured & ~wet):
        context.note(f"map: {removed:,} cells in the water's colour are lettering; left out.")
    codes = np.where(np.isnan(rgb[0]), np.uint8(NO_CODE), wet)
    return FoundWater(grid.raster(codes, kind="categorical"))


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
    import xarray as xr

    from overbank_flood.terrain import stacking
    from overbank_flood.terrain.catalogue import DEFAULT_NAMES
    from overbank_flood.terrain.dem import Dem as Surface
    from overbank_flood.terrain.layers import declared_quantities

    request = stacking.Request(
        names=list(dict.fromkeys(DEFAULT_NAMES if names is None else names)),
        layers=layers or {},
        quantities=declared_quantities(layers, categorical, continuous, counts),
        distances=distances or {},
    )
    if not request.size:
        raise InputError("names", "the list is empty, and there are no layers")
    surface = Surface.of(dem, z_unit, find_sea, context.note, request.bytes_per_cell)
    outside = None if area is None else stacking.beyond(area, surface)
    derived, _ = stacking.derive(surface, water, drop, stream_area, request, context)
    stacking.cut_out(derived, surface, outside, request.layers)
    variables = {name: layer.variable for name, layer in derived.items()}
    return Factors(xr.Dataset(variables, surface.grid.coordinates))


class Watersheds(NamedTuple):
    watersheds: Annotated[
        Features, Field(description="A polygon for each gauge, with its area, flags and statistics")
    ]


@process(id="watersheds", version="1.0.0")
def watersheds(
    dem: Dem,
    gauges: Annotated[Features, Field(description="Points, or a table with coordinates")],
    *,
    layers: Layers = None,
    names: Annotated[list[FactorName] | None, Field(description="Factors to summarise too")] = None,
    stated_area: Annotated[
        str | None,
        Field(description="The gauges' column of known areas, if its name does not show it"),
    ] = None,
    area_unit: Annotated[
        Literal["km2", "mi2", "ha", "m2"], Field(description="Unit of the stated areas")
    ] = "km2",
    snap_distance: Annotated[
        float, Field(ge=0, le=20_000, description="The farthest that a gauge may move, m")
    ] = 1000,
    categorical: Categorical = None,
    continuous: Continuous = None,
    counts: Counts = None,
    water: Water = None,
    stream_area: StreamArea = STREAM_AREA,
    drop: Drop = DROP,
    z_unit: ZUnit = None,
    find_sea: FindSea = True,
    context: Context,
) -> Watersheds:
    """Outline the land that drains to each gauge, and summarise layers over it.

    A gauge moves to the nearest cell that fits its stated area, or else to the nearest
    stream. A watershed that is cut by the DEM's edge, or over 10% from that area, is flagged.
    """
    from overbank_flood.terrain import stacking
    from overbank_flood.terrain.dem import Dem as Surface
    from overbank_flood.terrain.gauges import distinct, stated_areas
    from overbank_flood.terrain.layers import declared_quantities
    from overbank_flood.terrain.watersheds import delineate

    quantities = declared_quantities(layers, categorical, continuous, counts)
    request = stacking.Request(list(dict.fromkeys(names or ())), layers or {}, quantities, {})
    surface = Surface.of(dem, z_unit, find_sea, context.note, request.bytes_per_cell + 12)
    gauges = distinct(gauges, surface.grid, context.note)
    stated = stated_areas(gauges, stated_area, area_unit, context.note)
    derived, site = stacking.derive(surface, water, drop, stream_area, request, context)
    context.progress(0.9, "Outlining watersheds")
    return Watersheds(
        delineate(site.drainage, gauges, stated, snap_distance, stream_area, derived, counts or ())
    )
