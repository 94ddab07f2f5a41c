"""The numbers that a spreadsheet shows with leading zeros, as it does postcodes and gauges.

The cell holds 2134 and its format makes that 02134. Calamine, which reads the cells, reads no
formats.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError, iterparse
from zipfile import BadZipFile, ZipFile

from overbank.formats.source import Source

PADDED = r"00+(?:[- ]0+)*"
TABLE, OFFICE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office")
)

type Shown = Iterator[tuple[int, int, str]]
"""Cells by their row and column, each with the text that it shows."""


def padded_numbers(source: Source, sheet: str) -> Shown:
    try:
        with ZipFile(source.path) as book:
            if "content.xml" in book.namelist():
                yield from _of_ods(book, sheet)
            elif "xl/styles.xml" in book.namelist():
                formats = re.findall(rb'formatCode="([^"]*)"', book.read("xl/styles.xml"))
                if any(_mask(each.decode(errors="replace")) for each in formats):
                    yield from _of_xlsx(source, sheet)
    except BadZipFile:
        return
    except (ParseError, ValueError, LookupError, TypeError) as error:
        raise source.unreadable("a spreadsheet", error) from None


def _mask(number_format: str) -> str | None:
    """The zeros and dashes of a format such as 00000\\-0000, or None for any other kind."""
    plain = re.sub(r'\\|"|&quot;', "", number_format).partition(";")[0]
    return plain if re.fullmatch(PADDED, plain) else None


def _of_xlsx(source: Source, sheet: str) -> Shown:
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    with source.path.open("rb") as file:
        cells = load_workbook(file, read_only=True, data_only=True)[sheet]
        # Some programs state a smaller size than the sheet has.
        cells.reset_dimensions()
        for cell in (cell for row in cells.iter_rows() for cell in row):
            is_code = type(cell.value) in (int, float) and cell.value >= 0 and not cell.value % 1
            if is_code and (mask := _mask(cell.number_format)):
                yield cell.row - 1, cell.column - 1, _filled(mask, int(cell.value))


def _filled(mask: str, number: int) -> str:
    digits = str(number).zfill(places := mask.count("0"))
    return digits[:-places] + mask.replace("0", "{}").format(*digits[-places:])


def _of_ods(book: ZipFile, sheet: str) -> Shown:
    """Each cell holds the text that it shows, and cells or rows that are alike are given once."""
    if not re.search(rb">0\d[\d -]*</text:p>", book.read("content.xml")):
        return
    row, name = 0, None
    for event, element in iterparse(book.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{TABLE}table":
            name = element.get(f"{TABLE}name")
        if event != "end" or element.tag != f"{TABLE}table-row" or name != sheet:
            continue
        rows, column = range(row, row + int(element.get(f"{TABLE}number-rows-repeated", 1))), 0
        for cell in element:
            width = int(cell.get(f"{TABLE}number-columns-repeated", 1))
            shown = "".join(cell.itertext()).strip()
            if cell.get(f"{OFFICE}value-type") == "float" and re.fullmatch(r"0\d[\d -]*", shown):
                yield from (
                    (down, column + across, shown) for down in rows for across in range(width)
                )
            column += width
        row = rows.stop
        element.clear()
