"""The processes on rain and pumps. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, InputError, Raster, Stack, process
from overbank_flood.modelling.inputs import StoredModel
from overbank_flood.modelling.processes import classify, predict

Like = Annotated[
    Raster, Field(description="A raster whose grid the surface takes, such as the DEM")
]
Value = Annotated[str | None, Field(description="The column of values, if there are several")]


class Surface(NamedTuple):
    surface: Annotated[Raster, Field(description="On the grid of like")]


@process(id="interpolate", version="1.0.0")
def interpolate(
    stations: Annotated[Features, Field(description="Points, or a table with coordinates")],
    value: Value = None,
    *,
    like: Like,
    power: Annotated[float, Field(gt=0, le=10, description="How fast weight falls off")] = 2,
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


@process(id="capacity-per-area", version="1.0.0")
def capacity_per_area(
    facilities: Annotated[Features, Field(description="Points, such as pumping stations")],
    value: Value = None,
    *,
    zones: Annotated[Features, Field(description="Polygons, such as drainage areas")],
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
    susceptibility: Annotated[Raster, Field(description="The model's map under the new rain")]
    classes: Annotated[Raster, Field(description="On the study's own breaks")]
    applicability: Annotated[
        Raster, Field(description="0 where the rain or land is unlike training")
    ]


@process(id="remap", version="1.0.0")
def remap(
    model: StoredModel,
    factors: Annotated[Stack, Field(description="The factors that the model's study gave")],
    rain: Annotated[
        Raster | Features,
        Field(description="A raster or stations, in the unit that was trained on"),
    ],
    *,
    value: Value = None,
    layers: Annotated[
        dict[str, Raster] | None,
        Field(description="Other factors that have changed, such as pumps"),
    ] = None,
    context: Context,
) -> Remapped:
    """Map again under new rain, on the same class breaks. No terrain is derived."""
    from overbank.api.grid import Grid
    from overbank_flood.events.surfaces import rain_layer
    from overbank_flood.sampling.labels import mapped_cells
    from overbank_flood.terrain.layers import align_layer

    known, classing = model.metadata.get("factors", ()), model.metadata.get("classing")
    if "rain" not in known or not isinstance(classing, dict):
        raise InputError("model", "it must come from a study that had a layer named rain")
    grid, land = Grid.of(factors), factors.drop_vars("rain", errors="ignore")
    changed = {"rain": rain_layer("rain", rain, value, grid, context.note)}
    for name, layer in (layers or {}).items():
        if name not in known or name not in land:
            raise InputError("layers", f"{name} is not among the model's other factors")
        changed[name] = align_layer(name, layer, land[name].attrs.get("kind"), grid, context.note)
    within = grid.raster(mapped_cells(land).view("uint8"))
    stack = land.assign({name: layer.variable for name, layer in changed.items()})
    context.progress(0.2, "Mapping", until=0.9)
    prediction, applicability = context.run(predict, model=model, factors=stack, area=within)
    classes = context.run(
        classify, raster=prediction, breaks=classing.get("breaks"), floor=classing.get("floor")
    ).classes
    del prediction.attrs["probe"]  # No stored stack holds this rain.
    label = {"simulated": "floods"} if model.metadata.get("simulated") else {}
    return Remapped(*(each.assign_attrs(label) for each in (prediction, classes, applicability)))
