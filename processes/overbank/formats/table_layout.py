"""Finding a table's header and its rows, among titles, remarks and totals."""

import re
from math import isclose
from statistics import median

import pandas as pd

from overbank.core.columns import is_place
from overbank.core.errors import FormatError
from overbank.core.types import Table
from overbank.formats.source import Source
from overbank.formats.table_cells import NUMERIC, Cells, ragged

REMARK = r"# |sep=.?$"
TOTAL = r"(?i)(grand )?(totals?|sum|summe|gesamt|totale)\W*"
YEAR = r"(1[89]|20)\d\d"


def header_line(cells: Cells, source: Source) -> int:
    """Find the first line that is about as full as the rest. Titles are sparser.

    A line that starts as a remark does, such as `# of units`, is the header if the next is not.
    """
    rows = cells.rows
    filled, remarks = cells.filled, rows[0].str.match(REMARK)
    counts = filled[(filled > 0) & ~remarks][:50]
    if counts.empty:
        counts, remarks = filled[filled > 1][:50], remarks & False
    if counts.empty:
        raise FormatError(f"{source.path.name} is empty, or is not text")
    enough = min(counts.max() // 2 + 1, max(median(counts), 2))
    line = int(counts.index[counts >= enough][0])
    above = rows[remarks & (filled >= max(enough, 2)) & (rows.index < line)]
    headers = [place for place, row in above.iterrows() if _heads(row, rows.loc[line])]
    return int(headers[-1]) if headers else line


def body_of(cells: Cells, line: int, source: Source) -> Table:
    """Return the rows under the header, in every column that has a name or a value."""
    header, body = cells.rows.loc[line], cells.rows.loc[line + 1 :]
    filled = cells.filled.loc[line + 1 :]
    remarks = (filled == 1) & body[0].str.match(REMARK)
    if source.verbatim:
        # A row may hold only an address, such as # 6 Mill Lane.
        remarks &= body[0].isin(cells.unsplit) & ~body[0].str.match(r"# \d")
    body = body[(filled > 0) & ~remarks]
    # Exports that were pasted together repeat the header, and spreadsheets end with a total.
    repeats = body[body[0] == header[0]]
    body = body.drop(repeats.index[(repeats == header).all(axis=1)])
    if len(body) and not source.verbatim and _ends_with_total(body, header):
        body = body.iloc[:-1]
    width = header[header != ""].index[-1] + 1
    used = [place for place in body if header[place] or (body[place] != "").any()]
    # A comma in a value that is not quoted would move all the values after it.
    most = cells.written_width(line) if cells.separator == "," else len(header)
    if used[-1] >= max(width, most):
        row = body[(body.iloc[:, most:] != "").any(axis=1)].iloc[0]
        raise ragged(source, row.name, row[row != ""].index[-1] + 1, width)
    return body[used]


def _heads(remark: pd.Series, below: pd.Series) -> bool:
    """Whether a remark names columns, and the line below it holds their values."""
    if remark.str.fullmatch(NUMERIC).any() or any(map(is_place, below)):
        return False
    numbers = below.str.fullmatch(NUMERIC) & ~below.str.fullmatch(YEAR)
    return bool(numbers.any() or any(map(is_place, remark)))


def _ends_with_total(body: Table, header: pd.Series) -> bool:
    """A row with a place of its own is no total, though it may be a Total filling station."""
    if not re.fullmatch(TOTAL, next(filter(None, body.iloc[-1]))):
        return False
    places = body.loc[:, header.map(is_place)]
    if places.empty or (places.iloc[-1] == "").any():
        return True
    numbers = pd.to_numeric(places.iloc[:, 0].str.replace(",", "."), errors="coerce")
    return isclose(numbers.iloc[-1], numbers.iloc[:-1].sum(), rel_tol=1e-3)
