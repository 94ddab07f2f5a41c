"""The processes on rain and pumps. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, Form, Raster, Stack, process
from overbank_flood import groups
from overbank_flood.modelling.inputs import StoredModel

Like = Annotated[
    Raster,
    Field(
        title="Grid to match",
        description="A raster whose grid the result is to have, such as the DEM.",
    ),
]
ONLY_COLUMN = "The only column of measurements"
Value = Annotated[
    str | None,
    Field(
        title="Column of values",
        description="The column that holds the values. By default it is the only column of "
        "measurements.",
    ),
]


class Surface(NamedTuple):
    surface: Annotated[
        Raster,
        Field(
            description="The surface, on the grid of the raster given as like. Readings keep "
            "their unit, and a capacity is per km²."
        ),
    ]


@process(
    id="interpolate",
    version="1.1.0",
    title="Interpolate between stations",
    group=groups.RAIN_AND_GAUGES,
)
def interpolate(
    stations: Annotated[
        Features,
        Field(
            description="The stations and their readings, as points or as a table with coordinates."
        ),
    ],
    value: Annotated[Value, Form(default=ONLY_COLUMN, columns_of="stations")] = None,
    *,
    like: Like,
    power: Annotated[
        float,
        Field(
            gt=0,
            le=10,
            title="Power of distance",
            description="The power of distance by which a station's weight falls. The higher it "
            "is, the more the nearest station counts.",
        ),
    ] = 2,
    context: Context,
) -> Surface:
    """Interpolate stations' readings by inverse distance on the ground.

    A word in place of a reading, such as Missed or Closed, is missing and not 0.
    """
    from overbank.api.grid import Grid
    from overbank_flood.events.surfaces import from_stations

    grid = Grid.of(like)
    return Surface(
        grid.raster(from_stations("stations", stations, value, grid, power, context.note))
    )


@process(
    id="capacity-per-area",
    version="1.1.0",
    title="Pump capacity per area",
    group=groups.RAIN_AND_GAUGES,
)
def capacity_per_area(
    facilities: Annotated[
        Features,
        Field(
            description="The facilities, such as pumping stations, as points with a column of "
            "capacities."
        ),
    ],
    value: Annotated[Value, Form(default=ONLY_COLUMN, columns_of="facilities")] = None,
    *,
    zones: Annotated[
        Features,
        Field(
            title="Zones served",
            description="The zones that the facilities serve, such as drainage areas, as polygons.",
        ),
    ],
    like: Like,
    context: Context,
) -> Surface:
    """Share the capacity of the facilities in each zone over its area, per km².

    A zone with no facility is 0, and land in no zone has no value.
    """
    from overbank.api.grid import Grid
    from overbank_flood.events.surfaces import capacity

    grid = Grid.of(like)
    return Surface(grid.raster(capacity(facilities, value, zones, grid, context.note)))


class Remapped(NamedTuple):
    susceptibility: Annotated[
        Raster,
        Field(description="The model's map of susceptibility under the new rain, from 0 to 1."),
    ]
    classes: Annotated[
        Raster, Field(description="That map's classes, on the same breaks as the study's.")
    ]
    applicability: Annotated[
        Raster,
        Field(
            description="Where the model applies: 1 where the rain and the land are like those "
            "that it was trained on, and 0 elsewhere."
        ),
    ]


@process(id="remap", version="1.2.0", title="Map again under new rain", group=groups.USING_MAPS)
def remap(
    model: StoredModel,
    factors: Annotated[
        Stack,
        Field(
            title="Factor layers",
            description="The factors output of the study that made the model.",
        ),
    ],
    rain: Annotated[
        Raster | Features | None,
        Field(
            title="New rain",
            description="The new rain, as a raster, polygons or stations, in the unit that the "
            "model was trained on. It is needed if the model learned from rain.",
        ),
    ] = None,
    *,
    value: Annotated[Value, Form(default=ONLY_COLUMN, columns_of="rain")] = None,
    layers: Annotated[
        dict[str, Raster] | None,
        Field(
            title="Other changed layers",
            description="Any other factors that have changed, such as pump capacity, each under "
            "its name in the model.",
        ),
    ] = None,
    context: Context,
) -> Remapped:
    """Make a study's map again under new rain, or with other layers changed.

    It keeps the study's class breaks and terrain factors, so the two maps can be compared.
    """
    from overbank_flood.events.remapping import under_new_rain

    return Remapped(*under_new_rain(model, factors, rain, value, layers or {}, context))
