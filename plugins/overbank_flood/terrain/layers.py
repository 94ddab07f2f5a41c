"""The user's own layers, raster or vector, on the DEM's grid."""

import json
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from rasterio.features import rasterize

from overbank.api import Array, Features, InputError, Note, Raster
from overbank.api.align import Quantity, locate, resample
from overbank.api.columns import is_identifier, require_clear_marks
from overbank.api.grid import Grid
from overbank.api.reprojection import note_ballpark

# An integer raster with no more values than this is taken for class codes, unless declared.
MOST_GUESSED_CLASSES = 32


def declared_quantities(
    layers: Collection[str] | None,
    categorical: list[str] | None,
    continuous: list[str] | None,
    counts: list[str] | None,
) -> dict[str, Quantity]:
    lists: Mapping[str, tuple[Quantity, list[str] | None]] = {
        "categorical": ("categorical", categorical),
        "continuous": ("continuous", continuous),
        "counts": ("count", counts),
    }
    declared: dict[str, Quantity] = {}
    for input_name, (quantity, names) in lists.items():
        for name in names or ():
            if name not in (layers or ()):
                raise InputError(input_name, f"{name!r} is not the name of one of the layers")
            if declared.setdefault(name, quantity) != quantity:
                raise InputError(input_name, f"{name!r} is already declared {declared[name]}")
    return declared


def align_layer(
    name: str, layer: Raster | Features, quantity: Quantity | None, grid: Grid, note: Note
) -> Raster:
    label = f"layers ({name})"
    if isinstance(layer, xr.DataArray):
        quantity = quantity or layer.attrs.get("kind") or _guess(label, layer, note)
        if quantity not in ("continuous", "categorical", "circular", "count"):
            raise InputError(
                label,
                f"its kind is {quantity!r}, but must be continuous, categorical, circular or count",
            )
        values = resample(label, layer, grid, quantity).copy()
        note_ballpark(label, Grid.of(layer).crs, grid, note)
        attributes = {key: layer.attrs[key] for key in ("units", "labels") if key in layer.attrs}
    else:
        values, quantity, attributes = _rasterize(label, layer, quantity, grid, note)
    if np.isnan(values).all():
        raise InputError(label, "it has no data anywhere on the DEM")
    kind = "continuous" if quantity == "count" else quantity
    return grid.raster(values, kind=kind, source="the user's layer", **attributes)


def _guess(label: str, raster: Raster, note: Note) -> Quantity:
    if raster.attrs.get("stored_as") == "integer":
        count = np.count_nonzero(~np.isnan(pd.unique(raster.to_numpy().ravel())))
        if count <= MOST_GUESSED_CLASSES:
            note(
                f"{label}: its {count} whole values are taken as class codes. If they are "
                "amounts, name the layer under continuous or counts."
            )
            return "categorical"
    return "continuous"


def _rasterize(
    label: str, features: Features, quantity: Quantity | None, grid: Grid, note: Note
) -> tuple[Array, Quantity, dict[str, str]]:
    column = _value_column(label, features)
    if quantity != "categorical" and not is_identifier(column):
        require_clear_marks(label, features[column])
    known = features[features[column].notna()]
    features = locate(label, known, grid, note, whole=quantity == "count")
    values, attributes = features[column], {}
    if not pd.api.types.is_numeric_dtype(values):
        if quantity not in (None, "categorical"):
            raise InputError(label, f"its column {column} holds text, such as {values.iloc[0]!r}")
        codes, labels = pd.factorize(values.astype(str), sort=True)
        values, quantity = codes + 1, "categorical"
        attributes["labels"] = json.dumps(dict(enumerate(labels, start=1)))
    values = np.asarray(values, np.float32)
    shapes = features.geometry.to_numpy()
    if quantity == "count":
        return _spread(shapes, values, grid), quantity, attributes
    if (shapely.get_dimensions(shapes) < 2).any():
        raise InputError(
            label,
            "points and lines do not cover the ground. Give polygons or a raster, name the layer "
            "under counts, or pass it under distances.",
        )
    if quantity is None and pd.api.types.is_integer_dtype(features[column]):
        quantity = _guess(label, xr.DataArray(values, attrs={"stored_as": "integer"}), note)
    # Small polygons go last, so that one drawn over a large one shows.
    order = np.argsort(-shapely.area(shapes), kind="stable")
    burned = np.full(grid.shape, np.nan, np.float32)
    rasterize(zip(shapes[order], values[order], strict=True), out=burned, transform=grid.transform)
    return burned, quantity or "continuous", attributes


def _value_column(label: str, features: Features) -> str:
    columns = [str(column) for column in features.columns if column != "geometry"]
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise InputError(label, "it has no column of values; pass bare features under distances")
    raise InputError(
        label,
        f"it has the columns {', '.join(columns)}. Choose one by adding "
        f"#column={min(columns, key=is_identifier)} to its path.",
    )


def _spread(shapes: Array, totals: Array, grid: Grid) -> Array:
    """Share each feature's total among its cells. The part of it off the grid takes its share."""
    areas = shapely.area(shapes)
    shapes = np.where(areas > 0, shapely.intersection(shapes, shapely.box(*grid.bounds)), shapes)
    totals = totals * np.divide(
        shapely.area(shapes), areas, out=np.ones(len(areas)), where=areas > 0
    )
    owners = np.zeros(grid.shape, np.int32)
    polygons = np.flatnonzero(shapely.area(shapes) > 0)
    if len(polygons):
        numbered = zip(shapes[polygons], polygons + 1, strict=True)
        rasterize(numbered, out=owners, transform=grid.transform)
    cells = np.bincount(owners.ravel(), minlength=len(shapes) + 1)[1:]
    spread = np.append(0, totals / np.maximum(cells, 1)).astype(np.float32)[owners]
    # Points, and polygons that hold no cell's centre, go whole into the cell that they lie in.
    anchors = shapely.get_coordinates(shapely.point_on_surface(shapes[cells == 0]))
    rows, columns = np.rint(grid.positions(*anchors.T)).astype(int)
    place = rows.clip(0, grid.shape[0] - 1), columns.clip(0, grid.shape[1] - 1)
    np.add.at(spread, place, totals[cells == 0])
    return np.asarray(spread)


def values_at(layer: Raster, index: Array) -> Array:
    """A layer's values at flat indices; for a layer made from text, that text."""
    values: Array = layer.to_numpy().ravel()[index]
    if "labels" not in layer.attrs:
        return values
    labels = {float(code): text for code, text in json.loads(layer.attrs["labels"]).items()}
    return np.asarray(pd.Series(values).map(labels))
