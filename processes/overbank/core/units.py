"""Units of length, and the ways that people and files spell them."""

import re

METRES = {
    "m": 1.0,
    "ft": 0.3048,
    "us-ft": 1200 / 3937,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
    "in": 0.0254,
}

# Matched against a spelling in lower case, without spaces or punctuation.
SPELLINGS = {
    "m": r"m|met(er|re)s?",
    "ft": r"(international|intl?)?f(oo|ee)?t",
    "us-ft": r"(us(survey)?|survey)f(oo|ee)?t|f(oo|ee)?tus(survey)?",
    "dm": r"dm|decimet(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "mm": r"mm|millimet(er|re)s?",
    # A level "in NAVD88" is not in inches.
    "in": r"ins?$|inch(es)?",
}
QUANTITY = r"elevation|height|altitude|depth"
# Where a name's words meet with no space, as in depthCm and PEAKFT.
JOINS = (
    r"(?<=[a-z])(?=[A-Z])"
    rf"|(?i:({QUANTITY}|elev|level|stage|rise|peak|crest|max|before|pre|initial|antecedent|wse)"
    r"(?=(?:[cm]?m|ft|in)$))"
)
DATUM = r"((above|below|relativeto|a?msl|asl|a?od|ahd|nap|nhn|navd|ngvd|cgvd|egm|wgs).*)?"
UNSTATED = r"|unknown|unspecified|undefined|none|na"


def name_and_unit(column: str) -> tuple[str, str]:
    """Split a column's name from the unit that ends it, if any: `Level (ft)` is Level and ft."""
    words = re.findall(r"[^\W_]+", re.sub(JOINS, r"\1 ", _spelled_out(column)))
    for start in range(1, len(words)):
        unit = height_unit("".join(words[start:]))
        if unit in METRES and not re.fullmatch(QUANTITY, words[start].lower()):
            return " ".join(words[:start]), unit
    return " ".join(words), ""


def height_unit(text: object) -> str:
    """Return the key of `METRES` for a spelling such as `ft NAVD88`.

    If the text states no unit, the result is empty. If it states an unknown one, the result is the
    text itself.
    """
    plain = re.sub(r"[\W_]", "", _spelled_out(str(text)).lower())
    for unit, pattern in SPELLINGS.items():
        if re.fullmatch(f"({QUANTITY})?(in)?({pattern}){DATUM}", plain):
            return unit
    return "" if re.fullmatch(UNSTATED, plain) else str(text)


def _spelled_out(text: str) -> str:
    """The text with a word for any closing mark of feet or inches, as in `Depth (")`."""
    feet = re.sub(r"['\u2019\u2032](?=[)\]\s]*$)", " ft", text)
    return re.sub(r'["\u201d\u2033](?=[)\]\s]*$)', " in", feet)
