"""A model's value for every cell of a stack, a tile at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from overbank.api import Array, Context, InputError, Note, Stack
from overbank_flood.compute import in_parallel, spans
from overbank_flood.modelling.encoding import Encoder
from overbank_flood.modelling.fitting import Fitted

TILE = 512


@dataclass(frozen=True)
class Tile:
    place: tuple[slice, slice]
    mapped: Array
    """Which of its cells have any factor. The matrices have a row for each."""
    features: Array
    unusable: Array

    def put(self, grid: Array, values: Array) -> None:
        grid[self.place][self.mapped] = values


def over_tiles[Result](
    function: Callable[[Tile], Result],
    encoder: Encoder,
    factors: Stack,
    within: Array | None,
    progress: Callable[[float], None],
) -> Iterator[Result]:
    """Call a function on each tile that has anything to map, on all cores."""
    encoder.require("factors", factors.data_vars)
    for column in encoder.columns:
        units = factors[column.name].attrs.get("units")
        if units and column.units and units != column.units:
            raise InputError(
                "factors", f"{column.name} is in {units}; the model learned {column.units}"
            )
    coder = Encoder(columns=[each.for_layer(factors[each.name].attrs) for each in encoder.columns])
    layers = {name: factors[name].variable for name in encoder.names}
    places = list(product(spans(factors.sizes["y"], TILE), spans(factors.sizes["x"], TILE)))
    places = [place for place in places if within is None or within[place].any()]
    started = iter(range(len(places)))

    def visit(place: tuple[slice, slice]) -> list[Result]:
        progress(next(started) / len(places))
        values = {name: layer[place].to_numpy() for name, layer in layers.items()}
        mapped = ~np.logical_and.reduce([np.isnan(each) for each in values.values()])
        if within is not None:
            mapped &= within[place]
        if not mapped.any():
            return []
        cells = {name: each[mapped] for name, each in values.items()}
        return [function(Tile(place, mapped, *coder.encode(cells)))]

    return (result for results in in_parallel(visit, places) for result in results)


def predict_stack(fitted: Fitted, factors: Stack, within: Array | None, context: Context) -> Array:
    prediction = np.full((factors.sizes["y"], factors.sizes["x"]), np.nan, np.float32)

    def predict(tile: Tile) -> Array:
        tile.put(prediction, fitted.score(tile.features))
        return np.asarray(tile.unusable.sum(axis=1))

    encoder = fitted.about.encoder
    counts = list(
        over_tiles(
            predict, encoder, factors, within, lambda done: context.progress(done, "Mapping")
        )
    )
    if not counts:
        raise InputError("factors", "no cell to be mapped has a value in any of them")
    note_unusable(encoder, np.sum(counts, axis=0), "cells", context.note)
    return prediction


def note_unusable(encoder: Encoder, counts: Array, things: str, note: Note) -> None:
    for column, count in zip(encoder.columns, counts, strict=True):
        if count:
            fault = "is missing" + (", or a class never trained on," if column.categories else "")
            note(f"{column.name} {fault} in {count:,} {things}; their scores are less sure.")
