"""Mapping a study again, with new rain in place of the rain that it was made with."""

from collections.abc import Mapping

from overbank.api import Context, Features, InputError, Model, Raster, Stack
from overbank.api.grid import Grid
from overbank_flood.events.surfaces import rain_layer
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.processes import classify, predict
from overbank_flood.modelling.rain import note_rain
from overbank_flood.sampling.labels import mapped_cells
from overbank_flood.terrain.layers import align_layer


def under_new_rain(
    model: Model,
    factors: Stack,
    rain: Raster | Features | None,
    column: str | None,
    layers: Mapping[str, Raster],
    context: Context,
) -> list[Raster]:
    """The susceptibility, its classes on the model's own breaks, and where the model applies."""
    known, classing = model.metadata.get("factors", ()), model.metadata.get("classing")
    if not isinstance(classing, dict):
        raise InputError("model", "it must come from a study, such as one with a layer named rain")
    if rain is not None and "rain" not in known:
        raise InputError("model", "it must come from a study that had a layer named rain")
    if rain is None and ("rain" in known or not layers):
        raise InputError("rain", "give the new rain, or layers if the model learned from no rain")
    grid, land = Grid.of(factors), factors.drop_vars("rain", errors="ignore")
    changed = {} if rain is None else {"rain": rain_layer("rain", rain, column, grid, context.note)}
    for name, layer in layers.items():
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
    note_rain(FittedModel.open(model, context), context.note)
    # No stored stack holds this rain, so a click on the map cannot be explained.
    del prediction.attrs["probe"]
    label = {"simulated": "floods"} if model.metadata.get("simulated") else {}
    return [each.assign_attrs(label) for each in (prediction, classes, applicability)]
