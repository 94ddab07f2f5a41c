"""Reading a table's cells as stripped text, indexed by line number. A missing cell is empty."""

import csv
import datetime as dt
import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from zipfile import is_zipfile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from overbank.core.errors import FormatError
from overbank.core.types import Table
from overbank.formats import archive
from overbank.formats.padded_numbers import padded_numbers
from overbank.formats.source import Source
from overbank.formats.text import read_text

SEPARATORS = ";\t|,"
SPARE_COLUMNS = 3
SAMPLE_CHARACTERS = 100_000
# Reading takes this much memory for each byte of text, and for each cell besides.
BYTES_PER_BYTE, BYTES_PER_CELL = 5, 30
BYTES_PER_SHEET_CELL = 150
NUMERIC = r" *[+-]?\d[\d.,]* *"


@dataclass(frozen=True)
class Cells:
    rows: Table
    separator: str = ","
    start: str | None = None
    """The beginning of the text that the rows were split from, unless they are a spreadsheet's."""
    unsplit: frozenset[str] = frozenset()
    """The lines that start with # and hold no separator."""

    @cached_property
    def filled(self) -> pd.Series:
        """How many cells of each row hold something."""
        return (self.rows != "").sum(axis=1)

    def written_width(self, line: int) -> int:
        """The number of cells that one of the first rows was written with, even empty ones."""
        if self.start is None:
            return len(self.rows.columns)
        following = self.start.split("\n")[line - 1 :]
        return len(next(csv.reader(following, delimiter=self.separator, skipinitialspace=True), ()))


def of_text(source: Source) -> Cells:
    """Return a text file's cells, by the separator that splits its first lines most evenly."""
    source.require_room(BYTES_PER_BYTE * source.path.stat().st_size)
    text = read_text(source.path, source.options.get("encoding"))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    cell_count = max(map(text.count, SEPARATORS)) + (1 + SPARE_COLUMNS) * text.count("\n")
    source.require_room(BYTES_PER_BYTE * len(text) + BYTES_PER_CELL * cell_count)
    lines = text[:SAMPLE_CHARACTERS].split("\n")[:50]
    try:
        widths = {
            each: [len(row) for row in csv.reader(lines, delimiter=each)] for each in SEPARATORS
        }
        separator = max(SEPARATORS, key=lambda each: _regularity(widths[each]))
        width = max(widths[separator], default=1)
        rows = pd.read_csv(
            io.BytesIO((text or "\n").encode()),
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
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise _unclosed(source, int(found[1]) + 1) from None
        raise source.unreadable("a table", error) from None
    cells = _numbered(rows)
    if len(rows) < text.count("\n") + (not text.endswith("\n")):
        cells.index = _first_lines(rows, text.split("\n"), separator, source)
    unsplit = re.findall(rf"\n(#[^\n{separator}]*+)(?=\n|$)", text)
    return Cells(cells, separator, text[:SAMPLE_CHARACTERS], frozenset(map(str.strip, unsplit)))


def of_sheet(source: Source) -> Cells:
    """Return the cells of the only sheet with data, or of the sheet that `layer` names."""
    if is_zipfile(source.path):
        archive.require_safe_size(source)
    try:
        with CalamineWorkbook.from_path(source.path) as book:
            shown = [
                each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
            ]
            sheets = [book.get_sheet_by_name(each.name, load_merged_cells=False) for each in shown]
            tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
            filled = {sheet.name: sheet for sheet in tables or sheets[:1]}
            name = source.choose("sheets", list(filled))
            source.require_room(BYTES_PER_SHEET_CELL * filled[name].height * filled[name].width)
            rows = filled[name].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise source.unreadable("a spreadsheet", error) from None
    cells = [list(map(_text, row)) for row in rows or [[""]]]
    for row, column, text in padded_numbers(source, name):
        cells[row][column] = text
    return Cells(_numbered(pd.DataFrame(cells, dtype="str")))


def ragged(source: Source, line: int, values: int, names: int) -> FormatError:
    return FormatError(
        f"line {line} of {source.path.name} has {values} values under {names} column names. "
        "Quote any value that holds a comma, or name every column."
    )


def _first_lines(rows: Table, lines: list[str], separator: str, source: Source) -> pd.Series:
    """Return the line on which each row starts, given that quoted cells may span lines.

    A stray quote that would swallow the following rows is refused.
    """
    breaks = rows.fillna("").apply(lambda column: column.str.count("\n")).sum(axis=1)
    starts = (breaks + 1).cumsum() - breaks
    spanning = breaks > 0
    for start, count, cells in zip(
        starts[spanning], breaks[spanning], rows[spanning].fillna("").to_numpy(), strict=True
    ):
        first, *others = own = lines[start - 1 : start + count]
        record = "\n".join(own)
        closed = all(cell.rstrip().replace('"', '""') in record for cell in cells)
        if not closed or any(_alike(first, other, separator) for other in others):
            raise _unclosed(source, start)
    return starts


def _alike(first: str, other: str, separator: str) -> bool:
    """Whether two lines both look like rows: they have as many cells, and a numeric column."""
    ones, twos = first.split(separator), other.split(separator)
    return len(ones) == len(twos) > 1 and any(
        re.fullmatch(NUMERIC, one) and re.fullmatch(NUMERIC, two)
        for one, two in zip(ones, twos, strict=True)
    )


def _unclosed(source: Source, line: int) -> FormatError:
    return FormatError(
        f"line {line} of {source.path.name} opens a quote that it does not close, which would "
        "join the rows after it into one value. Close the quote, or remove it."
    )


def _regularity(widths: list[int]) -> int:
    """Count the lines that have the most common number of cells."""
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def _numbered(rows: Table) -> Table:
    stripped = {place: rows[place].fillna("").str.strip() for place in rows}
    return pd.DataFrame(stripped).set_axis(range(1, len(rows) + 1))


def _text(cell: object) -> str:
    """Write a cell as a CSV would, dropping the .0 that a spreadsheet gives whole numbers."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, dt.date) else str(cell)
