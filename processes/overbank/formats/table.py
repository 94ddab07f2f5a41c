"""Tables as delimited text."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from statistics import median

import pandas as pd

from overbank.api.context import Note
from overbank.api.types import Table
from overbank.formats.source import FormatError, Source
from overbank.formats.text import read_text

SEPARATORS = ";\t|,"
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")

# A leading zero marks an identifier, such as the gauge 01234567, which must stay text.
NUMBER = r"[+-]?(?:(?:0|[1-9]\d*)(?:{mark}\d*)?|\d*{mark}\d+)(?:[eE][+-]?\d+)?"
GROUPED = r"[+-]?(?:0|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})*|[1-9]\d*)(?:[{mark}]\d+)?"


def read(source: Source) -> Table:
    """Read a table whose index is each row's line in the file, for use in messages."""
    text = read_text(source.path)
    try:
        separator = max(SEPARATORS, key=lambda separator: _regularity(text, separator))
        rows = _rows(text, separator)
    except csv.Error as error:
        raise source.unreadable("a table", error) from None
    if not rows:
        raise FormatError(f"{source.path.name} is empty, or is not text")

    header_line = _header_line(rows)
    header = rows[header_line]
    body = {line: row for line, row in rows.items() if line > header_line and row != header}
    for line, row in body.items():
        if len(row) > len(header) and separator == ",":
            raise FormatError(
                f"line {line} of {source.path.name} has {len(row)} values under {len(header)} "
                "column names. Quote any value that holds a comma, or name every column."
            )
    width = len(header)
    cells = [(row + [""] * width)[:width] for row in body.values()]
    table = pd.DataFrame(cells, index=list(body), columns=range(width), dtype="str")
    table.columns = [name or f"column_{place + 1}" for place, name in enumerate(header)]
    _require_distinct_columns(table)
    return pd.DataFrame({name: _typed(table[name], separator) for name in table.columns})


def tidy(table: Table, note: Note) -> Table:
    if table.empty:
        raise FormatError("it has no rows")
    _require_distinct_columns(table)
    return table.rename(columns=str).reset_index(drop=True)


def write(table: Table, path: Path) -> None:
    table.map(_inert).rename(columns=_inert).to_csv(path, index=False)


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    """The rows that hold anything, by line number, without padding."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = {}
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not re.match(r"# |sep=$|sep=.$", cells[0]):
            rows[reader.line_num] = cells
    return rows


def _regularity(text: str, separator: str) -> int:
    """How many of the first lines this separator splits into the same number of cells."""
    lines = text[:100_000].splitlines()[:50]
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _header_line(rows: dict[int, list[str]]) -> int:
    """The first line that is about as full as the rest: titles above it are sparse."""
    filled = {line: sum(map(bool, row)) for line, row in list(rows.items())[:50]}
    enough = min(max(filled.values()) // 2 + 1, max(median(filled.values()), 2))
    return next(line for line, count in filled.items() if count >= enough)


def _typed(column: pd.Series, separator: str) -> pd.Series:
    """Numbers if the whole column reads as numbers, with either decimal mark; else text."""
    values = column.mask(column.str.lower().isin(MISSING)).str.normalize("NFKC")
    values = values.str.replace("\N{MINUS SIGN}", "-")
    present = values.dropna()
    if present.str.fullmatch(NUMBER.format(mark=r"\.")).all():
        return pd.to_numeric(values)
    if present.str.fullmatch(NUMBER.format(mark=",")).all():
        if separator == "," and present.str.fullmatch(r"[+-]?\d{1,3}(?:,\d{3})?").all():
            return column  # 1,234 may be a thousand or one and a bit
        return pd.to_numeric(values.str.replace(",", "."))
    for mark, group in ((".", ", '"), (",", ". '")):
        if present.str.fullmatch(GROUPED.format(mark=mark, group=group)).all():
            return pd.to_numeric(values.replace(f"[{group}]", "", regex=True).str.replace(",", "."))
    return column.mask(column == "")


def _require_distinct_columns(table: Table) -> None:
    if table.columns.has_duplicates:
        raise FormatError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}")


def _inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value
