"""Tables: delimited text, spreadsheets and Parquet. They are written as CSV."""

import re
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from overbank.api.context import Note
from overbank.api.types import Table
from overbank.formats import cells
from overbank.formats.numbers import decimal_mark, typed
from overbank.formats.source import FormatError, Source
from overbank.formats.suffixes import PARQUET, SHEETS

FORMULA = r"[=+\-@\t\r]"
TOTAL = r"(?i)(grand )?(totals?|sum|summe|gesamt|totale)\W*"


def read(source: Source) -> Table:
    """Read a table whose index is each row's line in the file, for use in messages."""
    suffix = source.path.suffix.lower()
    if suffix in PARQUET:
        return _read_parquet(source)
    rows, separator = (cells.of_sheet(source), ",") if suffix in SHEETS else cells.of_text(source)
    filled, remarks = (rows != "").sum(axis=1), rows[0].str.match(r"# |sep=.?$")
    if not filled[~remarks].any():
        raise FormatError(f"{source.path.name} is empty, or is not text")
    header = rows.loc[_header_line(filled[(filled > 0) & ~remarks][:50])]
    body = rows[filled > remarks].loc[header.name + 1 :]
    # Exports that were pasted together repeat the header, and spreadsheets end with a total.
    repeats = body[body[0] == header[0]]
    body = body.drop(repeats.index[(repeats == header).all(axis=1)])
    if len(body) and re.fullmatch(TOTAL, next(filter(None, body.iloc[-1]))):
        body = body.iloc[:-1]
    width = header[header != ""].index[-1] + 1
    beyond = body.index[(body.iloc[:, width:] != "").any(axis=1)]
    if len(beyond) and separator == "," and suffix not in SHEETS:
        row = body.loc[beyond[0]]
        raise cells.ragged(source, beyond[0], row[row != ""].index[-1] + 1, width)
    names = [_live(name) or f"column_{place + 1}" for place, name in header[:width].items()]
    _require_distinct(pd.Index(names))
    decimal = decimal_mark(body, separator)
    columns = (typed(_live_column(body[place]), separator, decimal) for place in range(width))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def tidy(table: Table, note: Note) -> Table:
    if table.empty:
        raise FormatError("it has no rows")
    _require_distinct(table.columns)
    return table.rename(columns=str).reset_index(drop=True)


def write(table: Table, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a `'` before it; `read` undoes that."""
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[name] = table[name].astype(object).map(_inert)
    table.rename(columns=_inert).to_csv(path, index=False)


def _read_parquet(source: Source) -> Table:
    try:
        if b"geo" not in (parquet.read_schema(source.path).metadata or {}):
            return pd.read_parquet(source.path)
        import geopandas as gpd

        return gpd.read_parquet(source.path)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise source.unreadable("Parquet", error) from None


def _header_line(filled: pd.Series) -> int:
    """The first line that is about as full as the rest: titles above it are sparse."""
    enough = min(filled.max() // 2 + 1, max(median(filled), 2))
    return int(filled.index[filled >= enough][0])


def _require_distinct(names: pd.Index) -> None:
    if names.has_duplicates:
        raise FormatError(f"two columns are named {names[names.duplicated()][0]!r}")


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


def _live(text: str) -> str:
    return re.sub(f"^'({FORMULA})", r"\1", text)


def _live_column(column: pd.Series) -> pd.Series:
    quoted = column.str.startswith("'")
    return column.mask(quoted, column[quoted].map(_live)) if quoted.any() else column
