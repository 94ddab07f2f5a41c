"""A model's value for every cell of a stack, a tile at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import xarray as xr
from affine import Affine

from overbank.api import Array, Context, InputError, Note, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.compute import in_parallel, spans
from overbank_flood.modelling.fitting import About, Fitted
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.sampling.labels import any_value, mapped_cells

TILE = 512
"""As the store's chunks."""
BAND = 128
"""Rows of a tile that fit in the processor's cache."""


@dataclass(frozen=True)
class Tile:
    place: tuple[slice, slice]
    mapped: Array
    """Which of its cells have any factor. The matrices have a row for each."""
    features: Array
    unusable: Array

    def put(self, grid: Array, values: Array) -> None:
        if len(values) == self.mapped.size:
            grid[self.place] = values.reshape(self.mapped.shape)
        else:
            grid[self.place][self.mapped] = values


def over_tiles[Result](
    function: Callable[[Tile], Result],
    encoder: Encoder,
    factors: Stack,
    within: Array | None,
    context: Context,
    message: str,
) -> list[Result]:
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
    # A small grid needs smaller tiles, to be shared evenly among the cores.
    side = TILE // 2 ** int(np.clip(np.log2(6 * TILE / max(Grid.of(factors).shape)), 0, 3))
    places = list(product(spans(factors.sizes["y"], side), spans(factors.sizes["x"], side)))
    places = [place for place in places if within is None or within[place].any()]
    started = iter(range(len(places)))

    def visit(place: tuple[slice, slice]) -> list[Result]:
        context.progress(next(started) / len(places), message)
        values = {name: layer[place].to_numpy() for name, layer in layers.items()}
        mapped = any_value(values.values())
        if within is not None:
            mapped &= within[place]
        results = []
        for band in spans(len(mapped), BAND):
            if (here := mapped[band]).any():
                chosen = slice(None) if here.all() else here
                cells = {name: each[band][chosen].ravel() for name, each in values.items()}
                rows = slice(place[0].start + band.start, place[0].start + band.stop)
                results.append(function(Tile((rows, place[1]), here, *coder.encode(cells))))
        return results

    results = [result for results in in_parallel(visit, places) for result in results]
    if not results:
        raise InputError("factors", "no cell to be mapped has a value in any of them")
    return results


def predict_stack(
    fitted: Fitted, factors: Stack, within: Array | None, context: Context
) -> tuple[Array, Array]:
    """The prediction, and 1 where the model applies and 0 where it does not."""
    shape, encoder, domain = Grid.of(factors).shape, fitted.about.encoder, fitted.domain
    prediction, applies = np.full(shape, np.nan, np.float32), np.full(shape, NO_CODE, np.uint8)

    def predict(tile: Tile) -> Array:
        tile.put(prediction, fitted.score(tile.features))
        tile.put(applies, domain.covers(tile.features) & ~tile.unusable.any(axis=0))
        return np.array([np.count_nonzero(row) for row in tile.unusable])

    counts = over_tiles(predict, encoder, factors, within, context, "Mapping")
    note_unusable(encoder, np.sum(counts, axis=0), "cells", context.note)
    return prediction, applies


def spread_stack(
    models: Sequence[Fitted], factors: Stack, within: Array | None, context: Context
) -> Array:
    """The standard deviation of the predictions of models that share an encoder."""
    spread = np.full(Grid.of(factors).shape, np.nan, np.float32)

    def measure(tile: Tile) -> None:
        tile.put(spread, np.std([each.score(tile.features) for each in models], axis=0, ddof=1))

    over_tiles(measure, models[0].about.encoder, factors, within, context, "Mapping the spread")
    return spread


def at_prevalence(scores: Array, about: About, prevalence: float) -> Array:
    """Probabilities, from scores that were learned at another share of floods."""
    if about.flood_share is None or about.sampler not in (None, "random", "all-cells"):
        raise InputError(
            "prevalence",
            "it can correct only a classifier whose non-flood cells are an even draw",
        )
    odds = prevalence / (1 - prevalence) * (1 - about.flood_share) / about.flood_share
    return np.asarray(scores * odds / (scores * odds + 1 - scores))


def thinned(factors: Stack, most: int) -> tuple[Stack, int]:
    """Every so many cells each way, as a coarser grid with at most about `most` to map."""
    grid = Grid.of(factors)
    step = min(int(np.ceil(np.sqrt(np.count_nonzero(mapped_cells(factors)) / most))), *grid.shape)
    if step < 2:
        return factors, 1
    middles = np.s_[step // 2 :: step, step // 2 :: step]
    values = {name: layer.variable[middles].to_numpy() for name, layer in factors.data_vars.items()}
    coarse = Grid(grid.crs, grid.transform @ Affine.scale(step), next(iter(values.values())).shape)
    layers = {
        name: coarse.raster(each.copy(), **factors[name].attrs) for name, each in values.items()
    }
    return xr.Dataset(layers), step


def note_unusable(encoder: Encoder, counts: Array, things: str, note: Note) -> None:
    for column, count in zip(encoder.columns, counts, strict=True):
        if count:
            fault = "is missing" + (", or a class never trained on," if column.categories else "")
            note(f"{column.name} {fault} in {count:,} {things}; marked as not applicable.")
