"""Latitudes and longitudes, as people write them."""

import re
from typing import NamedTuple

MARKS = str.maketrans("−–º˚′’‘″”“", "--°°" + "'" * 3 + '"' * 3)  # noqa: RUF001 - they look alike

PART = r"\d+(?:[.,]\d+)?"
ANGLE = re.compile(
    rf"""(?P<before>[NSEWnsew])?[ :]*(?P<sign>[-+])?(?P<degrees>{PART})
    (?:[ ]?[°dD: ][ ]?(?:(?P<minutes>{PART})
        (?:[ ]?(?P<mark>['m: ])[ ]?(?:(?P<seconds>{PART})[ ]?(?P<end>"|''|s)?)?)?
    )?)?
    [ ]?(?P<after>[NSEWnsew])?""",
    re.VERBOSE,
)


class Angle(NamedTuple):
    degrees: float
    """Negative to the south and the west."""
    hemisphere: str
    """N, S, E or W, or empty if the text names none."""


def parse_angle(text: str) -> Angle | None:
    """Parse an angle such as 50°15'30"N, N50 15.5, 33d51m30s or -3:30, unless it is ambiguous."""
    found = ANGLE.fullmatch(" ".join(text.translate(MARKS).split()))
    if not found or (found["before"] and found["after"]):
        return None
    degrees, minutes, seconds = (
        float((found[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    hemisphere = (found["before"] or found["after"] or "").upper()
    is_negative = found["sign"] == "-"
    if (
        minutes >= 60
        or seconds > 60
        or (degrees % 1 and found["minutes"])
        or (minutes % 1 and found["seconds"])
        or (is_negative and hemisphere in ("N", "E"))
        # A final s could mean south or seconds, except after an m, as in 33d51m30s.
        or (found["end"] == "s" and found["mark"] != "m" and not hemisphere)
    ):
        return None
    size = degrees + minutes / 60 + seconds / 3600
    return Angle(-size if is_negative or hemisphere in ("S", "W") else size, hemisphere)
