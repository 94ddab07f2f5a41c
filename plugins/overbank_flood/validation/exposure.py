"""What lies in each class of a map, zone by zone."""

import json
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from overbank.api import Array, Features, InputError, Note, Raster, Table
from overbank.api.align import Quantity, locate, resample
from overbank.api.grid import NO_CODE, Grid
from overbank.api.masks import touched
from overbank_flood.terrain.layers import align_layer
from overbank_flood.validation.tallies import tally

type Zone = tuple[object, tuple[slice, slice], Array | bool]
"""A name, a window of the grid, and the cells in that window."""

WHOLE = np.s_[:, :]
UNMAPPED = NO_CODE
CODES = NO_CODE + 1


def tabulate(
    classes: Raster,
    zones: Raster | Features | None,
    layers: Mapping[str, Raster | Features],
    declared: Mapping[str, Quantity],
    note: Note,
) -> Table:
    if taken := {"zone", "class", "name", "area_km2"} & set(layers):
        raise InputError("layers", f"the table has its own column {taken.pop()}; rename the layer")
    grid, values = Grid.of(classes), classes.to_numpy()
    found = np.sort(pd.Series(pd.unique(values.ravel())).dropna())
    if not len(found) or np.any(found % 1) or found[0] < 0 or found[-1] >= NO_CODE:
        raise InputError("classes", "it must hold whole class numbers, as classify gives")
    codes = np.fmin(values, UNMAPPED).astype(np.uint8)
    names = {int(code): f"class {code:g}" for code in found}
    names |= {
        int(code): name for code, name in json.loads(classes.attrs.get("labels", "{}")).items()
    }
    aligned: dict[str, Raster] = {}
    quantities: dict[str, Quantity] = {}
    for name, layer in layers.items():
        column, aligned_layer, quantity = _aligned(name, layer, declared.get(name), grid, note)
        if column in aligned:
            raise InputError("layers", f"two layers would give the column {column}; rename one")
        aligned[column], quantities[column] = aligned_layer, quantity
    areas = np.broadcast_to(grid.cell_area[:, np.newaxis], grid.shape)

    rows: list[dict[str, object]] = []
    for zone, window, inside in _zones(zones, grid, note):
        cells = np.broadcast_to(inside, codes[window].shape)
        own, area = codes[window][cells].astype(np.intp), areas[window][cells]
        columns = {"area_km2": np.bincount(own, area, CODES)}
        for name, layer in aligned.items():
            columns |= _columns(
                name, quantities[name], layer, layer.to_numpy()[window][cells], own, area
            )
        # Whatever is counted where the map has no class must not vanish from the totals.
        lost = any(columns[name][UNMAPPED] for name in aligned if quantities[name] == "count")
        for code, name in [*sorted(names.items()), *[(UNMAPPED, "not mapped")] * lost]:
            amounts = {column: each[code] for column, each in columns.items()}
            rows.append({"zone": zone, "class": code, "name": name} | amounts)
    table = pd.DataFrame(rows)
    shares = [name for name in table if name.endswith("_km2")]
    return table.fillna(dict.fromkeys(shares, 0)).drop(columns="zone" if zones is None else [])


def _aligned(
    name: str, layer: Raster | Features, declared: Quantity | None, grid: Grid, note: Note
) -> tuple[str, Raster, Quantity]:
    """A layer on the grid, under its column's name. Unless declared, numbers are totals."""
    if isinstance(layer, xr.DataArray):
        usual: Quantity = "categorical" if layer.attrs.get("kind") == "categorical" else "count"
    elif declared is None and (found := tally(name, layer, grid, note)):
        return *found, "count"
    else:
        usual = "count" if layer.select_dtypes("number").size else "categorical"
    return name, align_layer(name, layer, declared or usual, grid, note), declared or usual


def _columns(
    name: str, quantity: Quantity, layer: Raster, values: Array, codes: Array, area: Array
) -> dict[str, Array]:
    known = ~np.isnan(values)
    if not known.all():
        values, codes, area = values[known], codes[known], area[known]
    if quantity == "count":
        return {name: np.bincount(codes, values, CODES)}
    if quantity == "continuous":
        covered = np.bincount(codes, area, CODES)
        return {
            f"{name}_mean": np.bincount(codes, values * area, CODES)
            / np.where(covered, covered, np.nan)
        }
    labels = json.loads(layer.attrs.get("labels", "{}"))
    return {
        f"{name}_{labels.get(f'{code:g}', f'{code:g}')}_km2": np.bincount(
            codes, area * (values == code), CODES
        )
        for code in np.sort(pd.unique(values))
    }


def _zones(zones: Raster | Features | None, grid: Grid, note: Note) -> Iterator[Zone]:
    if zones is None:
        yield "all", WHOLE, True
    elif isinstance(zones, xr.DataArray):
        yield from _raster_zones(zones, grid)
    else:
        yield from _polygon_zones(zones, grid, note)


def _raster_zones(zones: Raster, grid: Grid) -> Iterator[Zone]:
    from scipy.ndimage import find_objects

    numbers, codes = pd.factorize(resample("zones", zones, grid, "categorical").ravel(), sort=True)
    if not len(codes) or np.any(codes % 1):
        raise InputError("zones", "a raster of zones must hold whole numbers over the map")
    numbers, labels = numbers.reshape(grid.shape) + 1, json.loads(zones.attrs.get("labels", "{}"))
    for number, (code, window) in enumerate(zip(codes, find_objects(numbers), strict=True), 1):
        yield labels.get(str(int(code)), int(code)), window, numbers[window] == number


def _polygon_zones(zones: Features, grid: Grid, note: Note) -> Iterator[Zone]:
    """Zones may overlap, as nested watersheds do. Polygons of one name are one zone."""
    columns = zones.columns.drop("geometry")
    likely = [name for name in columns if "name" in name.lower()]
    column = next(iter([*likely, *zones[columns].select_dtypes(exclude="number"), *columns]), None)
    if len(columns) > 1:
        note(f"zones: named by the column {column}; add #column=NAME to its path for another.")
    zones = locate("zones", zones, grid, note)
    names = zones.index + 1 if column is None else zones[column]
    for name, shapes in zones.groupby(names, sort=False, dropna=False):
        west, south, east, north = shapes.total_bounds
        west, east = np.clip([west, east], grid.bounds[0], grid.bounds[2])
        corners = np.rint(grid.positions(np.array([west, east]), np.array([north, south])))
        (top, bottom), (left, right) = np.clip(
            corners, 0, np.array(grid.shape)[:, np.newaxis] - 1
        ).astype(int)
        window = slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1)
        yield name, window, touched(shapes, grid.part(*window))
