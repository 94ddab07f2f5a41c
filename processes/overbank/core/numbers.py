"""Numbers, as people write them."""

from collections.abc import Mapping

import pandas as pd

from overbank.core.columns import MAYBE_GROUPED, MISSING

# A leading zero marks an identifier, such as the gauge 01234567, which must stay text.
NUMBER = r"[+-]?(?:(?:0|[1-9]\d*)(?:{mark}\d*)?|\d*{mark}\d+)(?:[eE][+-]?\d+)?"
GROUPED = r"[+-]?(?:0|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})*|[1-9]\d*)(?:[{mark}]\d+)?"
# Numbers that can be read only with `mark` as the decimal one, such as 1.5 and 1,234,567.
PLAIN = (
    r"[+-]?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|(?:0|\d{{4,}})[{mark}]\d+"
    r"|\d{{1,3}}(?:[{other}]\d{{3}})+(?:[{other}]\d{{3}}|[{mark}]\d+))"
)
OTHER = {".": ",", ",": "."}

GROUPINGS = [(mark, group) for mark in ".," for group in f"{OTHER[mark]} '"]


def likely_decimal_marks(rows: pd.DataFrame, separator: str) -> dict[str, bool]:
    """Return the marks to read as decimal marks in a column that could be read either way.

    A point counts, and so does a comma if the separator is a semicolon. A mark is left out if other
    numbers in the table use the opposite one. That does not settle the question, since columns
    often come from different sources.
    """
    cells = rows[:200].stack()
    shown = {
        mark
        for mark in (".," if separator != "," else ".")
        if cells.str.fullmatch(PLAIN.format(mark=mark, other=OTHER[mark])).any()
    }
    return {mark: True for mark in (".," if separator == ";" else ".") if OTHER[mark] not in shown}


def parse_column(column: pd.Series, is_decimal: Mapping[str, bool]) -> pd.Series:
    """Parse a column as numbers if all of it is numeric, with either decimal mark.

    Otherwise it stays text. A column that could be read either way follows `is_decimal`, and stays
    text if its mark is not listed there.
    """
    values = column.mask(column.str.lower().isin(MISSING))
    if not column.str.isascii().all():
        values = values.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
        # Other scripts' digits may match a pattern, but Arrow cannot parse them.
        if not values.dropna().str.isascii().all():
            return column.mask(column == "")
    present = values.dropna()

    def all_are(pattern: str) -> bool:
        return all(part.str.fullmatch(pattern).all() for part in (present[:100], present))

    for mark in ".,":
        if all_are(NUMBER.format(mark=f"[{mark}]")):
            if not is_decimal.get(mark) and all_are(MAYBE_GROUPED.format(mark=mark)):
                if mark in is_decimal or all_are(r"[+-]?\d+"):
                    return _converted(values.str.replace(mark, ""))
                return column.mask(values.isna())
            return _converted(values.str.replace(",", "."))
    # Allow only one kind of thousands separator, or 1 086,250 would be read as over a million.
    for mark, group in GROUPINGS:
        if all_are(GROUPED.format(mark=mark, group=group)):
            return _converted(values.str.replace(group, "").str.replace(",", "."))
    return column.mask(column == "")


def parse_identifiers(column: pd.Series) -> pd.Series:
    """Parse identifiers as numbers only if all are whole: 12.1 and 12.10 are different gauges."""
    present = column[~column.str.lower().isin(MISSING)]
    # Programs write 7.0 for 7 in a column with gaps. A float holds 15 digits exactly.
    if present.str.fullmatch(r"-?[0-9]{1,15}(?:\.0)?").all():
        return parse_column(column, {})
    return column.mask(column == "")


def _converted(text: pd.Series) -> pd.Series:
    """Parse numbers with Arrow, which is exact and ten times as fast as pandas."""
    whole = text.notna().all() and text.str.fullmatch(r"[+-]?\d{1,18}").all()
    kind = "int64" if whole else "float64"
    return text.str.removeprefix("+").astype(f"{kind}[pyarrow]").astype(kind)
