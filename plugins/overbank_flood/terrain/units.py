"""Units of height, and the ways that people and files spell them."""

import re

METRES = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937, "dm": 0.1, "cm": 0.01}

SPELLINGS = {
    "m": r"met(er|re)s?",
    "ft": r"(international)?f(oo|ee)t",
    "us-ft": r"us(survey)?f(oo|ee)?t|f(oo|ee)?tus",
    "dm": r"decimet(er|re)s?",
    "cm": r"centimet(er|re)s?",
}


def height_unit(text: object) -> str:
    """The key of `METRES` that a spelling means, or the text itself if none."""
    plain = re.sub(r"[\W_]", "", str(text).lower())
    matches = (
        unit for unit, pattern in SPELLINGS.items() if re.fullmatch(f"{unit}|{pattern}", plain)
    )
    return next(matches, str(text))
