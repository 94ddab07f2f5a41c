"""Putting derived factors and the user's layers together as one stack."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from overbank.api import Context, Features, InputError, Raster
from overbank.api.align import Quantity
from overbank.api.masks import mask
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.distances import distance_to
from overbank_flood.terrain.layers import align_layer
from overbank_flood.terrain.patches import Patches
from overbank_flood.terrain.site import Terrain
from overbank_flood.terrain.surface import Shapes


@dataclass(frozen=True)
class Request:
    """What the stack is to hold."""

    names: Sequence[str]
    layers: Mapping[str, Raster | Features]
    quantities: Mapping[str, Quantity]
    distances: Mapping[str, Raster | Features]

    def __post_init__(self) -> None:
        wanted = [*self.names, *self.layers, *(f"{name}_distance" for name in self.distances)]
        seen = set()
        for name in wanted:
            if name.lower() in seen:
                raise InputError("layers", f"{name} would be in the stack twice; rename yours")
            seen.add(name.lower())

    @property
    def size(self) -> int:
        return len(self.names) + len(self.layers) + len(self.distances)

    @property
    def bytes_per_cell(self) -> int:
        """The layers themselves, and what it takes to derive them."""
        return 25 + 4 * self.size + min(4 * self.size, 35)


def beyond(area: Raster | Features, dem: Dem) -> Patches:
    """The cells outside the area or the DEM's data."""
    outside = ~mask("area", area, dem.grid, dem.note) | np.isnan(dem.heights)
    if outside.all():
        raise InputError("area", "it lies only where the DEM has no data")
    return Patches.where(np.asarray, outside)


def derive(
    dem: Dem,
    water: Raster | Features | None,
    drop: float,
    stream_area: float,
    request: Request,
    context: Context,
) -> tuple[dict[str, Raster], Terrain]:
    grid, note = dem.grid, context.note
    context.progress(0, "Aligning layers")
    own = {
        name: align_layer(name, layer, request.quantities.get(name), grid, note)
        for name, layer in request.layers.items()
    }
    wet = None if water is None else mask("water", water, grid, note)
    arrays = {name: layer.to_numpy() for name, layer in own.items()}
    site = Terrain(dem, wet, drop, stream_area, arrays, context.factors, request.names)

    layers = {}
    for done, name in enumerate(sorted(request.names, key=_scale)):
        context.progress(0.1 + 0.9 * done / len(request.names), f"Deriving {name}")
        factor = context.factors[name]
        about = {"description": factor.description, "source": factor.source}
        layers[name] = grid.raster(site.factor(name), units=factor.units, kind=factor.kind, **about)
    layers = {name: layers[name] for name in request.names} | own
    for name, source in request.distances.items():
        metres = distance_to(f"distances ({name})", source, grid, note)
        layers[f"{name}_distance"] = grid.raster(metres, units="m", source="the user's features")
    return layers, site


def _scale(name: str) -> str:
    """The ending of a name such as hand_5km2. Factors of one scale share their intermediates."""
    ending = name.rpartition("_")[2]
    return ending if ending[:1].isdigit() else ""


def cut_out(
    layers: Mapping[str, Raster], dem: Dem, outside: Patches | None, own: Collection[str]
) -> None:
    """Call it last, because factors build on each other's values beyond the area."""
    for name, layer in layers.items():
        # The shapes lack a value just where the DEM does, and need no search for its gaps.
        if outside is None and name in Shapes._fields and name not in own:
            continue
        blank = outside or dem.missing
        blank.paint(layer.to_numpy(), np.nan)
        if name in own and (gaps := np.isnan(layer.to_numpy()).sum() - blank.lengths.sum()):
            dem.note(f"layers ({name}): it has no data in {gaps:,} of the cells to be mapped.")
