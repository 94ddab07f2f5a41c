"""Rows, columns and values that a reader could drop or change without a word."""

import json
import subprocess
from math import pi
from shutil import which
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import openpyxl
import pytest

from overbank.api import InputError
from tests.host.test_tables import read
from tests.host.test_verbatim import hand_back
from tests.support import UTM, require


@pytest.fixture
def saved(tmp_path):
    def save(text, name="in.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def geojson(saved):
    def save(*members):
        point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}}
        features = [point | {"properties": {}} | each for each in members]
        return saved(json.dumps({"type": "FeatureCollection", "features": features}), "in.geojson")

    return save


def columns(path):
    table = hand_back(path).table
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize("header", ["id;lon;lat;", "id;lon;lat", "id,lon,lat,", "id\tlon\tlat\t"])
def test_a_last_column_with_no_name_comes_back(saved, header):
    path = saved(
        f"{header}\n" + "1;-2.9985;50.5429;called owner\n2;-3;50;\n".replace(";", header[2])
    )
    assert columns(path)["column_4"] == ["called owner", None]
    assert read(path).points["column_4"][0] == "called owner"


def test_a_row_that_starts_like_a_remark_comes_back(saved):
    rows = "# 6 Mill Lane,,\n# 7 Mill Lane,1,2\n# 8 Mill Lane\n# Flat B,,\n# The end\n"
    found = columns(saved(f"# From A, B and C\naddress,lon,lat\n{rows}"))["address"]
    assert found == ["# 6 Mill Lane", "# 7 Mill Lane", "# 8 Mill Lane", "# Flat B"]


@pytest.mark.parametrize("above", ["", "# Homes, by street, 2020\n", "Homes\n\n"])
@pytest.mark.parametrize("first", ["4,1,2", "# 4,1,2", "four,,"])
def test_a_header_may_start_like_a_remark(saved, above, first):
    found = columns(saved(f"{above}# of units,lon,lat\n{first}\n6,3,4\n"))
    assert list(found) == ["# of units", "lon", "lat"]
    assert list(map(str, found["# of units"])) == [first.partition(",")[0], "6"]


def test_a_mark_in_degrees_can_only_be_a_decimal_one(saved):
    assert (
        hand_back(saved("lon\tlat\n9,051\t50,151\n")).rows.geometry[0].wkt == "POINT (9.051 50.151)"
    )


def test_a_last_row_named_total_is_kept_if_it_has_a_place(saved):
    assert len(read(saved("brand,lon,lat\nShell,1,2\nEsso,2,2\nTotal,1.5,2\n")).points) == 3


def test_two_columns_of_one_name_are_both_kept(saved):
    path = saved("Address,Address,lon,lat,lat\n1 Quay,Bideford,1,2,2\n")
    for table in (hand_back(path).table, read(path).points):
        assert (table["Address"][0], table["Address_2"][0]) == ("1 Quay", "Bideford")
    frame = gpd.GeoDataFrame([[1, 2]], columns=["a", "a"], geometry=read(path).points.geometry)
    assert hand_back(frame).table.to_dict("list") == {"a": [1], "a_2": [2]}


def test_but_no_choice_is_made_between_numbers_that_would_be_used(saved):
    with pytest.raises(InputError, match="two columns are named 'lat', and differ"):
        hand_back(saved("lon,lat,lat\n1,2,3\n"))
    with pytest.raises(InputError, match="two columns are named 'level', and differ"):
        read(saved("lon,lat,level,level\n1,2,3,4\n"))


def test_a_workbooks_numbers_keep_the_zeros_that_they_are_shown_with(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Empty", 0)
    sheet = book["Sheet"]
    for row in (
        [],
        [None, "zip", "plus4", "homes", "lon", "lat"],
        *[[None, 2134, 21340001, 7, 1, 2]] * 2,
    ):
        sheet.append(row)
    sheet["B4"] = 902101
    for row in (3, 4):
        for column, code in zip("BCD", ("00000", r"00000\-0000", "0.00"), strict=True):
            sheet[f"{column}{row}"].number_format = code
    book.save(tmp_path / "in.xlsx")
    found = columns(tmp_path / "in.xlsx")
    assert list(found) == ["zip", "plus4", "homes", "lon", "lat"]
    assert found["zip"] == ["02134", "902101"]
    assert (found["plus4"], found["homes"]) == (["02134-0001"] * 2, [7, 7])


def test_so_do_those_of_an_open_document(tmp_path):
    def cell(shown, more=""):
        kind = f'"float" office:value="{int(shown)}"' if shown.isdigit() else '"string"'
        text = f"<text:p>{shown}</text:p>"
        return f"<table:table-cell office:value-type={kind} {more}>{text}</table:table-cell>"

    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    twice = cell("1", 'table:number-columns-repeated="2"')
    with ZipFile(tmp_path / "in.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A"><table:table-row>{cell("lon")}{cell("lat")}{cell("zip")}'
            '</table:table-row><table:table-row table:number-rows-repeated="2">'
            f"{twice}{cell('02134')}</table:table-row></table:table>"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert columns(tmp_path / "in.ods")["zip"] == ["02134", "02134"]


@pytest.mark.parametrize(
    "values",
    [
        [7, 9],
        [7, 7, None],
        [2**53 + 1, None],
        ["12-10-05", "2020/01/02"],
        ["2020-01-02T03:04:05+02:00", "2020-01-02T03:04:05Z"],
        [True, None],
    ],
)
@pytest.mark.parametrize("name", ["id", "fid", "OGC_FID", "wkb_geometry"])
def test_geojson_properties_come_back_as_written(geojson, name, values):
    assert columns(geojson(*({"properties": {name: each}} for each in values))) == {name: values}


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ([{"id": 1}, {"id": 2}], {"id": [1, 2]}),
        ([{"id": 7}, {"id": 7}, {}], {"id": [7, 7, None]}),
        ([{"id": 7}, {"id": "way/9"}], {"id": ["7", "way/9"]}),
        ([{"id": "way/9", "properties": {"id": 5}}], {"id_2": ["way/9"], "id": [5]}),
        ([{"id": 7, "properties": {"OBJECTID": 7}}], {"OBJECTID": [7]}),
        ([{"id": 12345678901234567890123}], {"id": ["12345678901234567890123"]}),
    ],
)
def test_geojson_ids_come_back_as_written(geojson, members, expected):
    assert columns(geojson(*members)) == expected


def test_lists_and_objects_come_back_as_json(geojson, tmp_path):
    given = {"tags": ["a", "é"], "floors": [1, 2], "owner": {"name": "Zoë", "lets": True}}
    path = geojson({"properties": given}, {"properties": dict.fromkeys(given)})
    frame = read(path).points.assign(**{name: [each, None] for name, each in given.items()})
    frame.to_parquet(tmp_path / "in.parquet")
    for table in (
        hand_back(path).table,
        read(path).points,
        hand_back(tmp_path / "in.parquet").table,
    ):
        assert {name: json.loads(table[name][0]) for name in given} == given
        assert table.loc[1, list(given)].isna().all()


@pytest.mark.parametrize("name", ["in.csv", "in.gpkg", "in.fgb"])
def test_arcs_are_read_as_short_segments(saved, name):
    text = (
        'WKT,a\n"MULTISURFACE (CURVEPOLYGON (CIRCULARSTRING (0 0,20 0,0 0)))",1\n'
        '"CIRCULARSTRING (0 0,10 10,20 0)",2\n"POINT (1 2)",3\n,4\n'
    )
    path = saved(text).with_name(name)
    if name != "in.csv":
        flags = ["-oo", "KEEP_GEOM_COLUMNS=NO", "-lco", "SPATIAL_INDEX=NO", "-where", "a < '4'"]
        program = require(which("ogr2ogr"), "GDAL's programs")
        subprocess.run([program, path, path.with_name("in.csv"), *flags], check=True)
    for rows in (hand_back(f"{path}#crs={UTM}").rows, read(f"{path}#crs={UTM}").points):
        np.testing.assert_allclose([rows.area[0], rows.length[1]], [100 * pi, 10 * pi], rtol=1e-3)
        assert rows.geometry[2].wkt == "POINT (1 2)"
