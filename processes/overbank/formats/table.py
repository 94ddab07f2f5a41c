"""Tables: delimited text, spreadsheets and Parquet. They are written as CSV."""

import re
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from overbank.core.columns import is_identifier
from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.types import Table
from overbank.formats import table_cells
from overbank.formats.numbers import OTHER, likely_decimal_marks, parse_column, parse_identifiers
from overbank.formats.source import Source
from overbank.formats.suffixes import PARQUET, SHEETS

FORMULA = r"[=+\-@\t\r]"
# A negative number is no formula, even if it is held as text.
UNSAFE = re.compile(rf"(?!-[0-9]+(?:[.,][0-9]+)?\Z){FORMULA}")
MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
TOTAL = r"(?i)(grand )?(totals?|sum|summe|gesamt|totale)\W*"


def read(source: Source) -> Table:
    """Read a table whose index is each row's line in the file, for use in messages."""
    if source.path.suffix.lower() in PARQUET:
        return _read_parquet(source)
    return parsed(*read_text(source))


def parsed(text: Table, is_decimal: dict[str, bool]) -> Table:
    return pd.DataFrame(
        {
            name: parse_identifiers(column)
            if is_identifier(name)
            else parse_column(column, is_decimal)
            for name, column in text.items()
        }
    )


def read_text(source: Source) -> tuple[Table, dict[str, bool]]:
    """Return a table's cells as text, and which marks in its numbers are decimal ones."""
    suffix = source.path.suffix.lower()
    rows, separator = (
        (table_cells.of_sheet(source), ",") if suffix in SHEETS else table_cells.of_text(source)
    )
    filled, remarks = (rows != "").sum(axis=1), rows[0].str.match(r"# |sep=.?$")
    if not filled[~remarks].any():
        raise FormatError(f"{source.path.name} is empty, or is not text")
    header = rows.loc[_header_line(filled[(filled > 0) & ~remarks][:50])]
    body = rows[filled > remarks].loc[header.name + 1 :]
    # Exports that were pasted together repeat the header, and spreadsheets end with a total.
    repeats = body[body[0] == header[0]]
    body = body.drop(repeats.index[(repeats == header).all(axis=1)])
    if len(body) and not source.verbatim and re.fullmatch(TOTAL, next(filter(None, body.iloc[-1]))):
        body = body.iloc[:-1]
    width = header[header != ""].index[-1] + 1
    beyond = body.index[(body.iloc[:, width:] != "").any(axis=1)]
    if len(beyond) and separator == "," and suffix not in SHEETS:
        row = body.loc[beyond[0]]
        raise table_cells.ragged(source, beyond[0], row[row != ""].index[-1] + 1, width)
    names = [
        _unescape_formula(name) or f"column_{place + 1}" for place, name in header[:width].items()
    ]
    require_distinct(pd.Index(names))
    is_decimal = _stated_marks(source) or likely_decimal_marks(body, separator)
    columns = {name: _unescape_column(body[place]) for place, name in enumerate(names)}
    return pd.DataFrame(columns), is_decimal


def normalise(table: Table, note: Note) -> Table:
    if table.empty:
        raise FormatError("it has no rows")
    require_distinct(table.columns)
    return table.rename(columns=str).reset_index(drop=True)


def write(table: Table, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a `'` before it; `read` undoes that."""
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[name] = table[name].astype(object).map(_escape_formula)
    table.rename(columns=_escape_formula).to_csv(path, index=False)


def _read_parquet(source: Source) -> Table:
    try:
        if b"geo" not in (parquet.read_schema(source.path).metadata or {}):
            return pd.read_parquet(source.path)
        import geopandas as gpd

        return gpd.read_parquet(source.path)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise source.unreadable("Parquet", error) from None


def _stated_marks(source: Source) -> dict[str, bool]:
    if (stated := source.options.get("decimal")) is None:
        return {}
    if stated not in MARKS:
        raise FormatError(f"the option decimal must be comma or point, and is {stated!r}")
    return {MARKS[stated]: True, OTHER[MARKS[stated]]: False}


def _header_line(filled: pd.Series) -> int:
    """Find the header: the first line that is about as full as the rest. Titles are sparser."""
    enough = min(filled.max() // 2 + 1, max(median(filled), 2))
    return int(filled.index[filled >= enough][0])


def require_distinct(names: pd.Index) -> None:
    if names.has_duplicates:
        raise FormatError(f"two columns are named {names[names.duplicated()][0]!r}")


def _escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and UNSAFE.match(value) else value


def _unescape_formula(text: str) -> str:
    return re.sub(f"^'({FORMULA})", r"\1", text)


def _unescape_column(column: pd.Series) -> pd.Series:
    quoted = column.str.startswith("'")
    return column.mask(quoted, column[quoted].map(_unescape_formula)) if quoted.any() else column
