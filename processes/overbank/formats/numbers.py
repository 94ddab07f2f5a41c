"""Numbers, as people write them."""

import pandas as pd

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")

# A leading zero marks an identifier, such as the gauge 01234567, which must stay text.
NUMBER = r"[+-]?(?:(?:0|[1-9]\d*)(?:{mark}\d*)?|\d*{mark}\d+)(?:[eE][+-]?\d+)?"
GROUPED = r"[+-]?(?:0|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})*|[1-9]\d*)(?:[{mark}]\d+)?"
# 1,234 may be a thousand or one and a bit, but 1,23 and 0,123 may not.
MAYBE_GROUPED = r"[+-]?(?:0|[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})?)"
PLAINLY_DECIMAL = r"[+-]?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+)"

PART = r"(\d+(?:[.,]\d+)?)"
ANGLE = (
    rf"^([NSEW])?\s*([+\-\N{{MINUS SIGN}}])?{PART}"
    rf"(?:\s*[°º˚dD:\s]\s*(?:{PART}(?:\s*['\u2032\u2019m:\s]\s*(?:{PART}\s*(?:[\"\u2033\u201ds]|'')?)?)?)?)?"
    r"\s*([NSEW])?$"
)


def decimal_mark(rows: pd.DataFrame, separator: str) -> str | None:
    """The one that a table's plainer numbers show it to use, if they agree."""
    cells = rows[:200].stack()
    marks = ".," if separator != "," else "."
    shown = [mark for mark in marks if cells.str.fullmatch(PLAINLY_DECIMAL.format(mark=mark)).any()]
    return shown[0] if len(shown) == 1 else None


def typed(column: pd.Series, separator: str, decimal: str | None) -> pd.Series:
    """Numbers if the whole column reads as numbers, with either decimal mark; else text."""
    values = column.mask(column.str.lower().isin(MISSING))
    if not column.str.isascii().all():
        values = values.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    present = values.dropna()

    def all_are(pattern: str) -> bool:
        return all(part.str.fullmatch(pattern).all() for part in (present[:100], present))

    for mark in ".,":
        if all_are(NUMBER.format(mark=f"[{mark}]")):
            if all_are(MAYBE_GROUPED.format(mark=mark)) and decimal != mark:
                if decimal:
                    return _converted(values.str.replace(mark, ""))
                if mark == "," and separator != ";":
                    return column
            return _converted(values.str.replace(",", "."))
    for mark, group in ((".", ", '"), (",", ". '")):
        if all_are(GROUPED.format(mark=mark, group=group)):
            return _converted(
                values.str.replace(f"[{group}]", "", regex=True).str.replace(",", ".")
            )
    return column.mask(column == "")


def degrees(text: pd.Series, hemispheres: str) -> pd.Series:
    """From 50°15'30"N, N50 15.5, -3:30 and their like. `hemispheres` is NS or EW."""
    found = text.astype(object).str.strip().str.extract(ANGLE)
    whole, minutes, seconds = (
        found[place].str.replace(",", ".").astype(float) for place in (2, 3, 4)
    )
    letter, signed = found[0].fillna(found[5]), found[1].notna() & (found[1] != "+")
    size = whole + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
    wrong = (minutes >= 60) | (seconds > 60) | (found[0].notna() & found[5].notna())
    wrong |= letter.notna() & (
        ~letter.isin(list(hemispheres)) | (signed & (letter == hemispheres[0]))
    )
    return size.mask(signed | (letter == hemispheres[1]), -size).mask(wrong)


def _converted(text: pd.Series) -> pd.Series:
    """Arrow parses exactly, and ten times as fast as pandas."""
    whole = text.notna().all() and text.str.fullmatch(r"[+-]?\d{1,18}").all()
    kind = "int64" if whole else "float64"
    return text.str.removeprefix("+").astype(f"{kind}[pyarrow]").astype(kind)
