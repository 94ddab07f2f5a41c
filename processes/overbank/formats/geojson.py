"""What GDAL passes over in a GeoJSON file: skipped features, other pages, ids and exact values."""

import json
import re
from typing import Any

import pandas as pd
import pyarrow as pa

from overbank.core.errors import FormatError
from overbank.core.types import Table
from overbank.formats import paging
from overbank.formats.source import Source
from overbank.formats.text import decode

# Reading takes this much memory for each byte of the file.
BYTES_PER_BYTE = 6
ISO_DATE = r"\d{4}-\d\d-\d\d"
TYPES = {"integer": "Int64", "boolean": "boolean", "string": "str", "empty": "str"} | dict.fromkeys(
    ("floating", "mixed-integer-float"), "float64"
)


def require_every_feature(source: Source, read: int) -> None:
    """Refuse one page of a service's answer, and a file of which GDAL silently skipped a part."""
    data = source.path.read_bytes()
    if data.count(b'"geometry"') <= read and not paging.may_be_paged(data):
        return
    document = _parsed(source, data)
    members = document.get("features") or ()
    if len(members) > read:
        raise FormatError(
            f"{len(members) - read:,} of the {len(members):,} features in {source.path.name} "
            'cannot be read. Each must have "type": "Feature", spelled just so.'
        )
    paging.require_whole(source.path.name, document)


def properties(source: Source) -> tuple[Table, pd.Series]:
    """Return each feature's properties and its id, as they were written.

    GDAL renumbers ids, rounds long numbers, and takes text such as 12-10-05 for a date.
    """
    document = _parsed(source, source.path.read_bytes())
    members = document.get("features", [document]) or []
    rows = [each.get("properties") or {} for each in members]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _column([row.get(name) for row in rows]) for name in names}
    return pd.DataFrame(columns, range(len(rows))), _column([each.get("id") for each in members])


def _column(values: list[Any]) -> pd.Series:
    """A typed column if the values are all of one plain type, or else one of objects."""
    column = pd.Series(values, dtype=object)
    kind = pd.api.types.infer_dtype(column)
    try:
        if kind == "string" and re.fullmatch(ISO_DATE, column.dropna().iloc[0]):
            return pd.Series(pa.array(values).cast(pa.date32()).to_pandas())
        return column.astype(TYPES.get(kind, object))
    except (ValueError, OverflowError, TypeError):
        # Only some are dates, or they are whole numbers too long for 64 bits.
        return column.astype("str")


def _parsed(source: Source, data: bytes) -> dict[str, Any]:
    """Parse a document, and let go of each feature's shape, which would take most of the memory."""

    def without_shape(member: dict[str, Any]) -> dict[str, Any]:
        return member | {"geometry": None} if member.get("type") == "Feature" else member

    try:
        return dict(json.loads(decode(data)[0], strict=False, object_hook=without_shape))
    except json.JSONDecodeError as error:
        raise FormatError(f"{source.path.name} cannot be read as JSON: {error}") from None
