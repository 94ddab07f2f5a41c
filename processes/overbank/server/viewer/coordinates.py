"""Reading a place as people type or paste it.

A text can often be read in several ways. Every reading is tried, only those on the map are kept,
and the answer says which was taken.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from urllib.parse import unquote

from overbank.core.angles import MARKS, parse_angle
from overbank.core.errors import InputError
from overbank.server.viewer.extent import Extent

BRACKETS = str.maketrans("", "", "()[]")
DECIMAL = r"-?\d+(?:\.\d+)?"
# A map's address may hold both a pin and the middle of the view, so pins come first.
IN_ADDRESSES = (
    rf"!3d(?P<y>{DECIMAL})!4d(?P<x>{DECIMAL})",
    rf"mlat=(?P<y>{DECIMAL})&mlon=(?P<x>{DECIMAL})",
    rf"(?:[?&](?:q|query|ll|place)=|^geo:|/@)(?P<y>{DECIMAL}), ?(?P<x>{DECIMAL})",
    rf"#map=[\d.]+/(?P<y>{DECIMAL})/(?P<x>{DECIMAL})",
)
NAMED = re.compile(r"(?i)(?:(lat(?:itude)?|lon(?:gitude|g)?|lng|easting|northing|[xy])[ :=]*)?(.*)")
LENGTH = re.compile(r"(?i)([ne])?[ :]*([-+])?(\d[\d., ]*?) ?(?:m|ft)? ?([ne])?")
LONGEST = 100


class Coordinate(NamedTuple):
    value: float
    axis: str
    """It is x or y if the text says which, and otherwise empty."""
    is_angle: bool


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
    text = " ".join(unquote(text).translate(MARKS | BRACKETS).split())
    for pattern in IN_ADDRESSES:
        if found := re.search(pattern, text.lower()):
            yield from _pairs(f"lat {found['y']}; lon {found['x']}")
            return
    text = re.sub(r"(?i)^point ?(\S+) (\S+)$", r"x \1; y \2", text)
    for cut in range(1, len(text)) if len(text) <= LONGEST else ():
        if not re.fullmatch(r"[\d.]{2}", text[cut - 1 : cut + 1]):
            yield from product(*(_coordinates(half) for half in (text[:cut], text[cut:])))


def _coordinates(text: str) -> Iterator[Coordinate]:
    """Read one half of a place as an angle, and as a distance on the grid."""
    name, value = NAMED.findall(text.strip(" ,;/"))[0]
    readings = []
    if (angle := parse_angle(value)) and not name.lower().endswith("ing"):
        readings.append((angle.degrees, angle.hemisphere, True))
    if (length := LENGTH.fullmatch(value)) and not name.lower().startswith("l"):
        before, sign, digits, after = length.groups("")
        signed = (-each if sign == "-" else each for each in _numbers(digits))
        readings += [(each, before + after, False) for each in signed]
    for number, letter, is_angle in readings:
        said = (each for each in (name, letter) if each)
        axes = {"y" if re.match(r"(?i)lat|[nsy]", each) else "x" for each in said}
        if len(axes) < 2 and len(letter) < 2:
            yield Coordinate(number, "".join(axes), is_angle)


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
        if x.is_angle and y.is_angle and abs(y.value) <= 90 and abs(x.value) <= 360:
            longitude = x.value - 360 * round(x.value / 360)
            words = f"latitude {y.value:.8g}°, longitude {longitude:.8g}°"
            yield Reading(0 if stated or y is first else 2, longitude, y.value, words)
        if not (x.is_angle or y.is_angle) and extent.crs.is_projected:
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
