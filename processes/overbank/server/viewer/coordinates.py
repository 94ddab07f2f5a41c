"""Reading a place as people type or paste it.

A text can often be read in several ways. Every reading is tried, only those on the map are kept,
and the answer says which was taken.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from urllib.parse import unquote

from overbank.core.errors import InputError
from overbank.server.viewer.extent import Extent

MARKS = str.maketrans("−–º˚′’‘″”“", "--°°'''\"\"\"", "()[]")  # noqa: RUF001 - they look alike
DECIMAL = r"-?\d+(?:\.\d+)?"
# A map's address may hold both a pin and the middle of the view, so pins come first.
IN_ADDRESSES = (
    rf"!3d(?P<y>{DECIMAL})!4d(?P<x>{DECIMAL})",
    rf"mlat=(?P<y>{DECIMAL})&mlon=(?P<x>{DECIMAL})",
    rf"(?:[?&](?:q|query|ll|place)=|^geo:|/@)(?P<y>{DECIMAL}), ?(?P<x>{DECIMAL})",
    rf"#map=[\d.]+/(?P<y>{DECIMAL})/(?P<x>{DECIMAL})",
)
SIXTIETHS = r"[0-5]?\d(?:[.,]\d+)?"
COORDINATE = re.compile(
    rf"""(?:(?P<name>lat(?:itude)?|lon(?:g|gitude)?|lng|easting|northing|[xy])[ :=]*)?
    (?P<before>[nsew])?[ :]*(?P<sign>[-+])?
    (?:(?P<degrees>\d{{1,3}})[° :]+(?P<minutes>{SIXTIETHS})
        (?:[' :]+(?P<seconds>{SIXTIETHS}))?[ ]?['"]*
    |(?P<number>\d[\d., ]*?)[ ]?(?P<unit>°|m|ft)?)
    [ ]?(?P<after>[nsew])?""",
    re.VERBOSE,
)
LONGEST = 100


class Coordinate(NamedTuple):
    value: float
    axis: str
    """It is x or y if the text says which, and otherwise empty."""
    may_be_degrees: bool
    may_be_on_grid: bool


class Reading(NamedTuple):
    rank: int
    """The usual order comes before its reverse, and degrees before the grid's own units."""
    longitude: float
    latitude: float
    words: str


def locate(text: str, extent: Extent) -> Reading:
    readings = {each for pair in _pairs(text) for each in _readings(*pair, extent)}
    if not readings:
        raise InputError("at", f"that cannot be read as a place. {_advice(extent)}")
    found = sorted(each for each in readings if extent.holds(each.longitude, each.latitude))
    if not found:
        raise InputError("at", f"that is not on this map. {_advice(extent)}")
    if len(found) > 1 and found[0].rank == found[1].rank:
        cause = f"that could be {found[0].words}, or {found[1].words}"
        raise InputError("at", f"{cause}. Put a semicolon between its two parts.")
    return found[0]


def _pairs(text: str) -> Iterator[tuple[Coordinate, Coordinate]]:
    text = " ".join(unquote(text).lower().translate(MARKS).split())
    for pattern in IN_ADDRESSES:
        if found := re.search(pattern, text):
            yield from _pairs(f"lat {found['y']}; lon {found['x']}")
            return
    text = re.sub(r"^point ?(\S+) (\S+)$", r"x \1; y \2", text)
    for cut in range(1, len(text)) if len(text) <= LONGEST else ():
        if not re.fullmatch(r"[\d.]{2}", text[cut - 1 : cut + 1]):
            yield from product(*(_coordinates(half) for half in (text[:cut], text[cut:])))


def _coordinates(text: str) -> Iterator[Coordinate]:
    found = COORDINATE.fullmatch(text.strip(" ,;/"))
    if not found or (found["before"] and found["after"]):
        return
    name, letter = found["name"] or "", found["before"] or found["after"] or ""
    axes = {"y" if re.match(r"lat|[nsy]", each) else "x" for each in (name, letter) if each}
    if len(axes) > 1:
        return
    sign = -1 if found["sign"] == "-" or letter in ("s", "w") else 1
    is_angle = found["degrees"] or found["unit"] == "°" or name[:1] == "l" or letter in ("s", "w")
    is_length = found["unit"] in ("m", "ft") or name.endswith("ing")
    for value in _angles(found) if found["degrees"] else _numbers(found["number"]):
        yield Coordinate(sign * value, "".join(axes), not is_length, not is_angle)


def _angles(found: re.Match[str]) -> Iterator[float]:
    minutes, seconds = (
        float((found[part] or "0").replace(",", ".")) for part in ("minutes", "seconds")
    )
    if minutes.is_integer() or not found["seconds"]:
        yield int(found["degrees"]) + minutes / 60 + seconds / 3600


def _numbers(text: str) -> Iterator[float]:
    """A comma may mark the decimals or the thousands."""
    if re.fullmatch(r"\d+([.,]\d+)?", text):
        yield float(text.replace(",", "."))
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+(\.\d+)?", text):
        yield float(re.sub("[, ]", "", text))


def _readings(first: Coordinate, second: Coordinate, extent: Extent) -> Iterator[Reading]:
    for x, y in ((first, second), (second, first)):
        if x.axis == "y" or y.axis == "x":
            continue
        stated = bool(x.axis or y.axis)
        if x.may_be_degrees and y.may_be_degrees and abs(y.value) <= 90 and abs(x.value) <= 360:
            longitude = x.value - 360 * round(x.value / 360)
            words = f"latitude {y.value:.8g}°, longitude {longitude:.8g}°"
            yield Reading(0 if stated or y is first else 2, longitude, y.value, words)
        if x.may_be_on_grid and y.may_be_on_grid and extent.crs.is_projected:
            words = f"easting {x.value:.10g}, northing {y.value:.10g} in {extent.crs.name}"
            rank = 1 if stated or x is first else 3
            yield Reading(rank, *extent.to_degrees(x.value, y.value), words)


def _advice(extent: Extent) -> str:
    longitude, latitude = extent.middle
    advice = f"Give a latitude and a longitude, as in {latitude:.4f}, {longitude:.4f}"
    if extent.crs.is_projected:
        x, y = extent.from_degrees(longitude, latitude)
        advice += f"; or an easting and a northing, as in {x:.0f}, {y:.0f}"
    return f"{advice}."
