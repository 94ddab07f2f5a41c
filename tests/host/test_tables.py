import unicodedata
from typing import NamedTuple

import pandas as pd
import pytest
import shapely

from overbank import formats
from overbank.api import Features, InputError, process
from overbank.api.types import TABLE
from tests.support import features


class Read(NamedTuple):
    points: Features


@process(id="read", version="1")
def read(floods: Features) -> Read:
    return Read(floods)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "floods.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,lon,lat\n01234567,10.5,50.25\n7,-3,51\n", "utf-8"),
        ("id;Longitude;Latitude\r\n01234567;10,5;50,25\r\n7;-3;51\r\n", "utf-8-sig"),
        ("id\t LAT \tLong (deg)\n01234567\t50.25\t10.5\n7\t51\t-3\n", "utf-16"),
        ("Floods of 2020,,\n\nid,lon,lat\n01234567,10.5,50.25\n,,\n7,-3,51\n\n", "utf-8"),
        ('sep=,\nid,lon,lat,place\n01234567,"10,5","50,25","Köln, Süd"\n7,-3,51,\n', "cp1252"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_points(saved, text, encoding):
    points = read(saved(text, encoding)).points
    assert shapely.get_coordinates(points.geometry).tolist() == [[10.5, 50.25], [-3, 51]]
    assert points["id"].tolist() == ["01234567", "7"]
    assert points.crs == "EPSG:4326"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n500000,5500000\n", r"no coordinate reference system.*floods\.csv#crs="),
        ("street,depth\nHigh Street,2\n", "no coordinate columns .* street, depth"),
        ("lon,lat,site_longitude,site_latitude\n1,2,3,4\n", "competing .*#x=lon&y=lat"),
        ("lon,lat\n1,2\n3,north\n", "line 3 .* 'north' for lat"),
        ("lon,lat\n1,2\n1,2\n3,5,4,5\n", "line 4 .* 4 values under 2"),
        ("lon,lat\n", "no feature"),
        ("", "empty"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=f"floods: .*{message}"):
        read(saved(text))


@pytest.mark.parametrize("rain", ["1,086.2", "1.086,2", "1 086,2", "1\u202f086.2", "1'086.2"])
def test_thousands_may_be_grouped(saved, rain):
    points = read(saved(f"lon;lat;rain\n1;2;{rain}\n1;2;72\n1;2;\n")).points
    assert points["rain"].fillna(0).tolist() == [1086.2, 72, 0]


@pytest.mark.parametrize(
    ("row", "rain"),
    [
        ("1.5\t2\t1,200", 1200),
        ("1,5;2;1.200", 1200),
        ("1,5\t2\t1,200", 1.2),
        ("1.5;2;1.200", 1.2),
        ("1\t2\t1,200", "1,200"),
    ],
)
def test_three_digits_after_a_mark_go_by_the_tables_other_numbers(saved, row, rain):
    header = (";" if ";" in row else "\t").join(["lon", "lat", "rain"])
    assert read(saved(f"{header}\n{row}\n")).points["rain"].tolist() == [rain]


def test_a_remark_is_skipped_but_a_row_that_starts_like_one_is_not(saved):
    text = "# From A, B, C and D\nplace,lon,lat\n# 12 Mill Lane,1,2\n# The end\n"
    assert read(saved(text)).points["place"].tolist() == ["# 12 Mill Lane"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("place", ["Geë Nâdâ-Raçlôbé", "键娥皑纺"])
def test_utf8_is_never_taken_for_another_encoding(saved, place, form):
    rows = f"{unicodedata.normalize(form, place)},1,2\n" * 7
    assert set(read(saved(f"place,lon,lat\n{rows}")).points["place"]) == {place}


def test_options_name_the_columns_and_the_crs(saved):
    path = saved("E,N\n300000,100000\n")
    points = read(f"{path}#x=E&y=N&crs=EPSG:27700").points
    assert (points.crs, points.geometry[0].x) == ("EPSG:27700", 300000)


def test_rows_without_coordinates_are_counted(saved, caplog):
    assert len(read(saved("id,lon,lat\na,1,2\nb,,\nc,NA,3\n")).points) == 1
    assert "floods: 2 of 3 rows have no coordinates" in caplog.text


def test_a_file_with_several_layers_needs_one_named(tmp_path):
    path = tmp_path / "record.gpkg"
    for layer, x in (("old", 1), ("new", 2)):
        features(shapely.Point(x, 0)).to_file(path, layer=layer)
    with pytest.raises(InputError, match=r"layers old, new.*#layer=old"):
        read(path)
    assert read(f"{path}#layer=new").points.geometry[0].x == 2


def test_written_text_cannot_become_a_formula(tmp_path):
    formats.write(pd.DataFrame({"=name": ["=1+1"], "value": [-2]}), TABLE, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == ["'=name,value", "'=1+1,-2"]
    assert formats.read(formats.Source(tmp_path / "t.csv"), [TABLE])["=name"].tolist() == ["=1+1"]
