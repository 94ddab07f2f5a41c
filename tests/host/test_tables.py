import unicodedata
from typing import NamedTuple

import pandas as pd
import pytest
import shapely

from overbank import formats
from overbank.api import Features, InputError, process
from overbank.core.types import TABLE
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


@pytest.mark.parametrize(
    "rain", ["1,086.2", "1.086,2", "1 086,2", "1 086,200", "1\u202f086.2", "1'086.2"]
)
def test_thousands_may_be_grouped(saved, rain):
    points = read(saved(f"lon;lat;rain\n1;2;{rain}\n1;2;72\n1;2;\n")).points
    assert points["rain"].fillna(0).tolist() == [1086.2, 72, 0]


@pytest.mark.parametrize(
    ("row", "rain"),
    [
        ("1.5\t2\t1.200", 1.2),
        ("1,5;2;1,200", 1.2),
        ("1.5;2;1.200", 1.2),
        ("1.5;2;1,200", "1,200"),
        ("1.5\t2\t1,200", "1,200"),
        ("1,5\t2\t1,200", "1,200"),
        ("1,5;2;1.200", "1.200"),
        ("1\t2\t1,200", "1,200"),
    ],
)
def test_one_column_never_settles_the_mark_of_another(saved, row, rain):
    header = (";" if ";" in row else "\t").join(["lon", "lat", "rain"])
    path = saved(f"{header}\n{row}\n")
    assert read(path).points["rain"].tolist() == [rain]
    found = [read(f"{path}#decimal={mark}").points["rain"][0] for mark in ("comma", "point")]
    assert found == ([1.2, 1200] if row.endswith(",200") else [1200, 1.2])


def test_a_coordinate_whose_mark_is_in_doubt_is_asked_about(saved):
    path = saved("x;y\n500.015;5.600.000\n")
    with pytest.raises(InputError, match=r"x has '500\.015', which may be .* 500015.*#decimal="):
        read(f"{path}#crs=EPSG:32630")
    assert read(f"{path}#crs=EPSG:32630&decimal=comma").points.geometry[0].x == 500015


@pytest.mark.parametrize(
    "ids", [("12.1", "12.10"), ("1E5", "10E4"), ("12345678901234567890", "12345678901234567891")]
)
def test_identifiers_keep_their_spelling(saved, ids):
    rows = "".join(f"{each},{each},1,2\n" for each in ids)
    points = read(saved(f"Gauge,osm_id,lon,lat\n{rows}")).points
    assert tuple(points["Gauge"]) == tuple(points["osm_id"]) == ids


@pytest.mark.parametrize("later", ['"High St"', 'High St"', '"High St, York"', "High St"])
@pytest.mark.parametrize("between", ["", "Quay,3,4\n"])
def test_a_stray_quote_swallows_no_rows(saved, later, between):
    text = f'place,lon,lat\nWeir,0,0\n"Mill Lane,1,2\n{between}{later},5,6\nFord,7,8\n'
    with pytest.raises(InputError, match=r"line 3 of floods\.csv opens a quote"):
        read(saved(text))


def test_a_value_may_run_over_lines_and_later_lines_keep_their_numbers(saved):
    text = 'lon,lat,remark\r\n1,2,"Deep, ""fast""\r\nMill Lane, York, 12"\r\n3,4,\r\n'
    assert read(saved(text)).points["remark"][0] == 'Deep, "fast"\nMill Lane, York, 12'
    with pytest.raises(InputError, match=r"line 5 .* 'north'"):
        read(saved(text + "5,north,\r\n"))


@pytest.mark.parametrize("others", [0, 9, 30_000])
@pytest.mark.parametrize(
    ("place", "encoding"),
    [("São", "cp1252"), ("Peñíscola", "cp1252"), ("12°", "cp1252"), ("São", "utf-8")],
)
def test_one_accent_is_enough(saved, place, encoding, others):
    text = "place,lon,lat\n" + "Ford,1,2\n" * others + f"{place},1,2\n"
    assert read(saved(text, encoding)).points["place"].iloc[-1] == place


@pytest.mark.parametrize(
    ("place", "encoding"),
    [("Łódź", "cp1250"), ("郑州市金水区", "gbk"), ("서울특별시 강남구", "cp949")],
)
def test_other_countries_encodings(saved, place, encoding):
    assert read(saved(f"place,lon,lat\n{place},1,2\n", encoding)).points["place"][0] == place


def test_an_option_settles_the_encoding(saved):
    path = saved("place,lon,lat\nKöln,1,2\n", "cp850")
    assert read(f"{path}#encoding=cp850").points["place"][0] == "Köln"
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(InputError, match=f"cannot be read as {wrong}"):
            read(f"{path}#encoding={wrong}")


@pytest.mark.parametrize("language", [0, 0x57])
@pytest.mark.parametrize(
    ("place", "encoding", "option"),
    [
        ("São", "utf-8", ""),
        ("São \N{EN DASH} Sé", "cp1252", ""),
        ("郑州市金水区", "gbk", ""),
        ("Köln", "cp850", "#encoding=cp850"),
    ],
)
def test_a_shapefile_that_does_not_state_its_encoding(tmp_path, language, place, encoding, option):
    features(shapely.Point(1, 2), place=[place]).to_file(tmp_path / "a.shp", encoding=encoding)
    (tmp_path / "a.cpg").unlink()
    data = bytearray((tmp_path / "a.dbf").read_bytes())
    data[29] = language
    (tmp_path / "a.dbf").write_bytes(data)
    assert read(f"{tmp_path}/a.shp{option}").points["place"][0] == place


@pytest.mark.parametrize("angle", ["33°51'30s", "10.5 30", "10°30.5'20"])
def test_an_angle_that_could_be_another_is_refused(saved, angle):
    with pytest.raises(InputError, match="line 2"):
        read(saved(f"lon;lat\n1;{angle}\n"))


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
