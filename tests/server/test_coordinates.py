"""Places as people type them. The tower is the worked example in Ordnance Survey's guide."""

import pyproj
import pytest

from overbank.api import InputError
from overbank.server.viewer.coordinates import locate
from overbank.server.viewer.extent import Extent

NORFOLK = Extent((1.5, 52.5, 1.9, 52.8), pyproj.CRS(27700), 50)
TOWER = 1.716052, 52.657979
RIO = Extent((-43.5, -23.1, -43, -22.7), pyproj.CRS(31983), 30)
FIJI = Extent((179.5, -17, 180.5, -16), pyproj.CRS(4326), 0.001)
NIGERIA = Extent((8.5, 8.5, 9.5, 9.5), pyproj.CRS(4326), 0.001)


@pytest.mark.parametrize(
    "text",
    [
        *("52.657979, 1.716052", " (52.657979 1.716052) ", "52,657979; 1,716052"),
        *("52,657979 1,716052", "52,657979, 1,716052", "52.657979\t+1.716052"),
        *("52.657979N1.716052E", "N 52.657979° E 1.716052°", "1.716052 E, 52.657979 N"),
        *(
            "52°39'28.723\"N 1°42'57.787\"E",
            "52º 39\u2032 28.723\u2033 N, 1º 42\u2032 57.787\u2033 E",
        ),
        *("52 39 28.723 1 42 57.787", "52:39:28.723 1:42:57.787", "N52 39.4787 E001 42.9631"),
        *("lon=1.716052, lat=52.657979", "Latitude: 52.657979 Longitude: 1.716052"),
        *("1.716052, 52.657979", "POINT(1.716052 52.657979)", "geo:52.657979,1.716052"),
        "https://maps.example.org/place/Tower/@52.6,1.7,15z/data=!3d52.657979!4d1.716052",
        "https://maps.example.org/?q=52.657979%2C1.716052",
        "https://maps.example.org/#map=17/52.657979/1.716052",
        *("651409.903, 313177.270", "651410 313177", "E 651410, N 313177", "313177N 651410E"),
        *("651,410, 313,177", "651 410 313 177", "x=651410 y=313177", "651410 m, 313177 m"),
        "313177, 651410",
    ],
)
def test_a_place_is_found_however_it_is_written(text):
    found = locate(text, NORFOLK)
    # Without Ordnance Survey's own grid of shifts, the two datums agree only to a few metres.
    assert (found.longitude, found.latitude) == pytest.approx(TOWER, abs=6e-5)


@pytest.mark.parametrize(
    ("text", "extent", "place"),
    [
        ("\u221222.95, \u221243.21", RIO, (-43.21, -22.95)),
        ("22°57'S 43°12'36\"W", RIO, (-43.21, -22.95)),
        ("-22 57 0, -43 12 36", RIO, (-43.21, -22.95)),
        ("-22.95, 316.79", RIO, (-43.21, -22.95)),
        ("16.5 S, 179.8 W", FIJI, (-179.8, -16.5)),
        ("9.1, 8.7", NIGERIA, (8.7, 9.1)),
        ("9.1 E, 8.7 N", NIGERIA, (9.1, 8.7)),
    ],
)
def test_signs_and_letters_settle_the_hemisphere_and_the_order(text, extent, place):
    found = locate(text, extent)
    assert (found.longitude, found.latitude) == pytest.approx(place)


def test_the_answer_says_how_the_text_was_read():
    assert locate("1.7, 52.6", NORFOLK).words == "latitude 52.6°, longitude 1.7°"
    assert locate("313177 651410", NORFOLK).words.startswith("easting 651410, northing 313177 in")


@pytest.mark.parametrize(
    ("text", "extent", "cause"),
    [
        ("22.95, 43.21", RIO, "not on this map"),
        ("52.65 S, 1.71 E", NORFOLK, "not on this map"),
        ("lat 1.71 lon 52.65", NORFOLK, "not on this map"),
        ("51410, 13177", NORFOLK, "not on this map"),
        ("9" * 40 + ", " + "9" * 40, NORFOLK, "not on this map"),
        ("52°75'N 1°42'E", NORFOLK, "cannot be read"),
        ("52.65 N, 1.71 N", NORFOLK, "cannot be read"),
        ("Caister-on-Sea", NORFOLK, "cannot be read"),
        ("52.657979", NORFOLK, "cannot be read"),
        ("", NORFOLK, "cannot be read"),
        ("9 9 9", NIGERIA, "could be latitude"),
    ],
)
def test_no_place_is_guessed_at(text, extent, cause):
    with pytest.raises(InputError, match=cause):
        locate(text, extent)
