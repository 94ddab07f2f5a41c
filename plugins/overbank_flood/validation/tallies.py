"""Features as totals in each cell: points are counted, lines measured and amounts added up."""

import pandas as pd
import shapely

from overbank.api import Features, InputError, Note, Raster
from overbank.api.align import locate
from overbank.api.columns import is_identifier, require_clear_marks
from overbank.api.grid import Grid
from overbank.api.tiles import Layer
from overbank_flood.names import plain
from overbank_flood.sampling.columns import text_among_numbers
from overbank_flood.terrain.layers import align_layer
from overbank_flood.validation.lines import along_lines


def tally(
    name: str, features: Features, grid: Grid, note: Note, like: Layer
) -> tuple[str, Raster] | None:
    """The column's name and the totals; or None for polygons that hold values of their own."""
    label = f"layers ({name})"
    dimensions = shapely.get_dimensions(features.geometry.to_numpy())
    own = list(features.columns.drop("geometry"))
    column = _amounts(label, name, features, guess=(dimensions != 1).all())
    if (dimensions == 1).any():
        if not (dimensions == 1).all():
            raise InputError(label, "it mixes lines with other shapes; give them as two layers")
        lines = locate(label, features, grid, note, whole=column is not None)
        given = None if column is None else lines[column].to_numpy(float)
        totals = along_lines(lines.geometry.to_numpy(), given, grid, like)
        return name if column else f"{name}_km", grid.raster(totals)
    if column is not None:
        if column != features.attrs.get("column") and plain(column) != plain(name):
            note(f"{label}: its only column, {column}, is added up.")
        return name, align_layer(name, features[[column, "geometry"]], "count", grid, note, like)
    amounts = [
        each for each in features.select_dtypes("number") if not _labels_rows(features[each])
    ]
    if (dimensions == 2).any() and not _only_references(features[own]):
        return None
    if amounts or (own and (dimensions == 2).any()):
        note(f"{label}: each counts as one. To use a column, add #column=NAME to its path.")
    ones = features[["geometry"]]
    ones = ones.explode(ignore_index=True) if (dimensions == 0).all() else ones
    return name, align_layer(name, ones.assign(count=1), "count", grid, note, like)


def _amounts(label: str, name: str, features: Features, *, guess: bool) -> str | None:
    """The column to add up: the one chosen, or named as the layer, or else the only one."""
    own = list(features.columns.drop("geometry"))
    named = [
        each for each in own if each == features.attrs.get("column") or plain(each) == plain(name)
    ]
    only = own if guess and len(own) == 1 and not _labels_rows(features[own[0]]) else []
    for column in (named or only)[:1]:
        require_clear_marks(label, features[column])
        if odd := text_among_numbers(features[column]):
            raise InputError(label, f"{column} has {odd!r} among its numbers; correct it")
        if pd.api.types.is_numeric_dtype(features[column]):
            return str(column)
    return None


def _labels_rows(column: pd.Series) -> bool:
    """By its name, or as serial numbers do: long, whole and all different."""
    serial = column.dtype.kind in "iu" and column.is_unique and column.min() >= 10**8
    return is_identifier(str(column.name)) or bool(serial)


def _only_references(table: pd.DataFrame) -> bool:
    """Such polygons are things to count, as buildings are. Others cover the ground with values."""
    numbered = table.empty or any(table[name].is_unique for name in table.select_dtypes("number"))
    return numbered and all(_labels_rows(table[name]) for name in table)
