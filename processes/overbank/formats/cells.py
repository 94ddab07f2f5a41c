"""A file's cells as text without padding, indexed by line. What is missing is empty."""

import csv
import datetime as dt
import io
import re
from collections import Counter
from zipfile import is_zipfile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from overbank.api.types import Table
from overbank.formats import archive
from overbank.formats.source import FormatError, Source
from overbank.formats.text import read_text

SEPARATORS = ";\t|,"
SPARE_COLUMNS = 3


def of_text(source: Source) -> tuple[Table, str]:
    """With the separator, which is whichever splits the first lines most evenly."""
    text = read_text(source.path)
    lines = text[:100_000].splitlines()[:50]
    try:
        widths = {
            each: [len(row) for row in csv.reader(lines, delimiter=each)] for each in SEPARATORS
        }
        separator = max(SEPARATORS, key=lambda each: _regularity(widths[each]))
        width = max(widths[separator], default=1)
        rows = pd.read_csv(
            io.StringIO(text or "\n"),
            sep=separator,
            names=range(width + SPARE_COLUMNS),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, ValueError) as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise ragged(source, int(found[1]), int(found[2]), width) from None
        raise source.unreadable("a table", error) from None
    return _numbered(rows), separator


def of_sheet(source: Source) -> Table:
    """The one sheet that holds anything, or the one named as the layer."""
    if is_zipfile(source.path):
        archive.require_modest(source)
    try:
        with CalamineWorkbook.from_path(source.path) as book:
            shown = [
                each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
            ]
            sheets = [book.get_sheet_by_name(each.name, load_merged_cells=False) for each in shown]
            tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
            filled = {sheet.name: sheet for sheet in tables or sheets[:1]}
            rows = filled[source.choose("sheets", list(filled))].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise source.unreadable("a spreadsheet", error) from None
    return _numbered(pd.DataFrame([list(map(_text, row)) for row in rows or [[""]]], dtype="str"))


def ragged(source: Source, line: int, values: int, names: int) -> FormatError:
    return FormatError(
        f"line {line} of {source.path.name} has {values} values under {names} column names. "
        "Quote any value that holds a comma, or name every column."
    )


def _regularity(widths: list[int]) -> int:
    """How many lines have the same number of cells."""
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def _numbered(rows: Table) -> Table:
    stripped = {place: rows[place].fillna("").str.strip() for place in rows}
    return pd.DataFrame(stripped).set_axis(range(1, len(rows) + 1))


def _text(cell: object) -> str:
    """As a CSV would have it. A spreadsheet holds every number as a float."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, dt.date) else str(cell)
