"""Points from a table's coordinate columns."""

import re

import geopandas as gpd
import pandas as pd

from overbank.api.types import Features, Table
from overbank.formats.source import FormatError, Source

# Matched against a column's name in lower case, without spaces, punctuation or a unit.
DEGREES = (r"(site|decimal|dec)?(lon|long|lng|longitude)", r"(site|decimal|dec)?(lat|latitude)")
PROJECTED = (
    r"(point|coord)?x(coord|coordinate)?|eastings?",
    r"(point|coord)?y(coord|coordinate)?|northings?",
)
UNIT = r"(dd|deg|degrees|wgs84|m)?"


def to_points(table: Table, source: Source) -> Features:
    x, y = _coordinate_columns(table, source)
    in_degrees = _matches(x, DEGREES[0]) and _matches(y, DEGREES[1])
    crs = source.crs("EPSG:4326" if in_degrees else None)
    geometry = gpd.points_from_xy(_numbers(table[x], source), _numbers(table[y], source))
    geometry[table[[x, y]].isna().any(axis=1).to_numpy()] = None
    attributes = table.drop(columns=[x, y, "geometry"], errors="ignore")
    return gpd.GeoDataFrame(attributes, geometry=geometry, crs=crs)


def _coordinate_columns(table: Table, source: Source) -> tuple[str, str]:
    columns = ", ".join(table.columns)
    if "x" in source.options or "y" in source.options:
        x, y = source.options.get("x", ""), source.options.get("y", "")
        if x not in table or y not in table:
            raise FormatError(f"x and y after the # must both name one of its columns: {columns}")
        return x, y

    pairs = [
        (x, y)
        for x_pattern, y_pattern in (DEGREES, PROJECTED)
        for x in table.columns
        if _matches(x, x_pattern)
        for y in table.columns
        if _matches(y, y_pattern)
    ]
    if not pairs:
        cause = f"has no coordinate columns that we recognise among {columns}"
        raise source.ambiguous(cause, "x=COLUMN&y=COLUMN&crs=EPSG:4326")
    # Longitude and latitude need no CRS, so they win over x and y unless a CRS is stated.
    degrees = [pair for pair in pairs if _matches(pair[0], DEGREES[0])]
    pairs = degrees if degrees and "crs" not in source.options else pairs
    if len(pairs) > 1:
        names = ", ".join(dict.fromkeys(name for pair in pairs for name in pair))
        example = f"x={pairs[0][0]}&y={pairs[0][1]}"
        raise source.ambiguous(f"has competing coordinate columns ({names})", example)
    return pairs[0]


def _matches(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(f"(?:{pattern}){UNIT}", re.sub(r"[\W_]", "", name.lower())))


def _numbers(column: pd.Series, source: Source) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    wrong = column[numbers.isna() & column.notna()]
    if len(wrong):
        raise FormatError(
            f"line {wrong.index[0]} of {source.path.name} has {wrong.iloc[0]!r} for "
            f"{column.name}. Write coordinates as plain decimal numbers, such as -3.25."
        )
    return numbers
