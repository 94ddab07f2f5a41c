"""A model's value for every cell of a stack, a tile at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from affine import Affine

from overbank.api import Array, Context, InputError, Note, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank_flood.compute import in_parallel, spans
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.sampling.labels import any_value, mapped_cells
from overbank_flood.terrain.derivation import Derivation

TILE = 512
"""The side of a tile in cells, which matches the store's chunks."""
BAND = 128
"""Rows of a tile that fit in the processor's cache."""


type Place = tuple[slice, slice]
type Formula = Callable[[Array, Array], Sequence[Array]]
"""From some cells' features, and which of those are unusable, to their values on each map."""


@dataclass(frozen=True)
class Tiles:
    """Applies a formula to the cells of a tile. It may be sent to another worker."""

    formula: Formula
    encoder: Encoder
    layers: Mapping[str, Any]
    within: Array | None

    def __call__(self, place: Place) -> tuple[Array, list[Array], Array]:
        """A mask of the cells with any factor, their results, and a count of gaps by factor."""
        values = {name: layer[place].to_numpy() for name, layer in self.layers.items()}
        mapped = any_value(values.values())
        if self.within is not None:
            mapped &= self.within[place]
        results, lacking = [], np.zeros(len(values), int)
        for band in spans(len(mapped), BAND):
            if (here := mapped[band]).any():
                chosen = slice(None) if here.all() else here
                cells = {name: each[band][chosen].ravel() for name, each in values.items()}
                features, unusable = self.encoder.encode(cells)
                results.append(self.formula(features, unusable))
                lacking += [np.count_nonzero(row) for row in unusable]
        return mapped, [np.concatenate(each) for each in zip(*results, strict=True)], lacking


def fill_maps(
    maps: Sequence[Array],
    formula: Formula,
    encoder: Encoder,
    factors: Stack,
    within: Array | None,
    context: Context,
    message: str,
) -> Array:
    """Work through the tiles on all cores. Gives how many cells lack each factor."""
    encoder.require("factors", factors.data_vars)
    for column in encoder.columns:
        units = factors[column.name].attrs.get("units")
        if units and column.units and units != column.units:
            raise InputError(
                "factors", f"{column.name} is in {units}; the model learned {column.units}"
            )
    given = Derivation.of(factors[name].attrs for name in encoder.names)
    for difference in encoder.derivation.differences(given) if encoder.derivation and given else ():
        context.note(f"factors: {difference}, so the model may not suit them.")
    coder = Encoder(columns=[each.for_layer(factors[each.name].attrs) for each in encoder.columns])
    # A small grid needs smaller tiles, to be shared evenly among the cores, and is read only once.
    side = TILE // 2 ** int(np.clip(np.log2(6 * TILE / max(Grid.of(factors).shape)), 0, 3))
    layers = {name: factors[name].variable for name in encoder.names}
    if side < TILE:
        layers = dict(zip(layers, in_parallel(xr.Variable.compute, layers.values()), strict=True))
    tiles = Tiles(formula, coder, layers, within)
    places = list(product(spans(factors.sizes["y"], side), spans(factors.sizes["x"], side)))
    places = [place for place in places if within is None or within[place].any()]
    started = iter(range(len(places)))

    def fill(number: int) -> tuple[bool, Array]:
        context.progress(next(started) / len(places), message)
        mapped, results, lacking = result(number)
        for grid, values in zip(maps, results, strict=False):
            if len(values) == mapped.size:
                grid[places[number]] = values.reshape(mapped.shape)
            else:
                grid[places[number]][mapped] = values
        return bool(results), lacking

    with context.share(tiles, places) as result:
        filled = in_parallel(fill, range(len(places)))
    if not any(anything for anything, _ in filled):
        raise InputError("factors", "no cell to be mapped has a value in any of them")
    return np.asarray(sum(lacking for _, lacking in filled))


def predict_stack(
    fitted: FittedModel, factors: Stack, within: Array | None, context: Context
) -> tuple[Array, Array]:
    """The prediction, and 1 where the model applies and 0 where it does not."""
    shape, encoder, _ = Grid.of(factors).shape, fitted.metadata.encoder, fitted.domain
    maps = np.full(shape, np.nan, np.float32), np.full(shape, NO_CODE, np.uint8)

    def predict(features: Array, unusable: Array) -> tuple[Array, Array]:
        return fitted.score(features), fitted.domain.covers(features) & ~unusable.any(axis=0)

    lacking = fill_maps(maps, predict, encoder, factors, within, context, "Mapping")
    note_unusable(encoder, lacking, "cells", context.note)
    return maps


def spread_stack(
    models: Sequence[FittedModel], factors: Stack, within: Array | None, context: Context
) -> Array:
    """The standard deviation of the predictions of models that share an encoder."""
    spread = np.full(Grid.of(factors).shape, np.nan, np.float32)

    def measure(features: Array, _: Array) -> list[Array]:
        return [np.std([each.score(features) for each in models], axis=0, ddof=1)]

    encoder = models[0].metadata.encoder
    fill_maps([spread], measure, encoder, factors, within, context, "Mapping the spread")
    return spread


def thinned(factors: Stack, most: int) -> tuple[Stack, int]:
    """A coarser grid of every nth cell, with at most about `most` cells to map; and that n."""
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
