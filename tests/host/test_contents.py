"""Looking inside files for a form, the option that swaps axes, and errors in plain words."""

import tracemalloc
from zipfile import ZipFile

import numpy as np
import pytest
import shapely

from overbank import formats
from overbank.core.errors import FormatError
from overbank.core.types import FEATURES, RASTER, STACK, TABLE
from overbank.formats import Source, archive
from overbank.formats.contents import describe
from overbank.formats.suffixes import may_hold
from tests.host.test_saved_forms import POINTS, RASTER_FORMS, ROWS, VECTOR_FORMS, workbook
from tests.support import features, write_tif


def contents(path, *accepted, **options):
    return describe(Source.parse(path), accepted, **options)


@pytest.mark.parametrize("name", VECTOR_FORMS)
def test_the_columns_offered_are_those_that_would_be_read(tmp_path, name):
    VECTOR_FORMS[name](tmp_path / name.partition("#")[0])
    found, read = (
        contents(tmp_path / name, FEATURES),
        formats.read(Source.parse(tmp_path / name), [FEATURES]),
    )
    assert found.problem == ""
    assert set(read.columns) - {read.active_geometry_name} <= set(found.options["column"])


@pytest.mark.parametrize("name", RASTER_FORMS)
def test_a_raster_that_can_be_read_has_no_problem(tmp_path, name):
    RASTER_FORMS[name](tmp_path / name.partition("#")[0])
    found = contents(tmp_path / name, RASTER, tiles=True)
    assert (found.problem, found.summary) == ("", "3 by 2 cells")


def test_sheets_files_and_bands_are_offered_before_and_after_one_is_chosen(tmp_path):
    workbook(Old=ROWS, New=ROWS)(tmp_path / "a.xlsx")
    write_tif(tmp_path / "b.tif", np.ones((2, 1, 1), "uint8"))
    with ZipFile(tmp_path / "c.zip", "w") as zipped:
        for name in ("east.csv", "west.csv", "readme.txt"):
            zipped.writestr(name, "lon,lat\n1,2\n")
    for name, option, choices in (
        ("a.xlsx", "layer", ["Old", "New"]),
        ("b.tif", "band", ["1", "2"]),
        ("c.zip", "layer", ["east.csv", "west.csv"]),
    ):
        before = contents(tmp_path / name, RASTER, FEATURES)
        after = contents(f"{tmp_path / name}#{option}={choices[1]}", RASTER, FEATURES)
        assert list(before.options[option]) == list(after.options[option]) == choices
        assert (f"#{option}=" in before.problem, after.problem) == (True, "")
    assert contents(tmp_path / "b.tif", STACK).options == {"crs": {}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_only_the_beginning_of_a_long_table_is_read(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("overbank.formats.contents.MOST_TEXT_BYTES", 10_001)
    rows = "\ufefflon,lat,kind\n" + "1,2,mère\n3,4,mère\n5,6,sea\n" * 400_000
    (tmp_path / "a.csv").write_text(rows, encoding)
    contents(tmp_path / "a.csv", FEATURES)
    tracemalloc.start()
    found = contents(tmp_path / "a.csv", FEATURES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.problem, found.columns["kind"]) == ("", ["mère", "sea"])
    assert peak < len(rows) / 4


@pytest.mark.parametrize("name", ["a.gpkg", "a.parquet", "points.csv", "shapes.csv"])
@pytest.mark.parametrize("verbatim", [False, True])
def test_an_option_swaps_the_axes(tmp_path, name, verbatim):
    swapped = features(shapely.Point(35.6, 139.7), crs=4326)
    swapped.to_file(tmp_path / "a.gpkg")
    swapped.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "points.csv").write_text("lon,lat\n35.6,139.7\n")
    (tmp_path / "shapes.csv").write_text("id,wkt\n1,POINT (35.6 139.7)\n")
    source = Source(tmp_path / name, {"axes": "yx", "crs": "EPSG:4326"}, verbatim=verbatim)
    assert formats.read(source, [TABLE, FEATURES]).geometry.iloc[0] == shapely.Point(139.7, 35.6)


@pytest.mark.parametrize(
    "ending", [".tif", ".nc", ".gpkg", ".geojson", ".xlsx", ".parquet", ".zip"]
)
def test_a_file_of_another_format_is_refused_in_no_librarys_words(tmp_path, ending):
    (path := tmp_path / f"a{ending}").write_bytes(b"%PDF-1.7\n" * 50)
    with pytest.raises(FormatError, match=r"(download it again\.|save it as one)$") as refusal:
        formats.read(Source(path), [RASTER, FEATURES])
    assert contents(path, RASTER, FEATURES).problem == str(refusal.value)


def test_rows_that_are_handed_back_may_lack_a_place_and_keep_every_column(tmp_path):
    (tmp_path / "a.csv").write_text("name,lon,lat\nmill,1,2\nford,n/a,\nbarn,unknown,unknown\n")
    assert "line 4" in contents(tmp_path / "a.csv", FEATURES).problem
    found = describe(Source(tmp_path / "a.csv", verbatim=True), [FEATURES])
    assert (found.problem, "column" in found.options) == ("", False)


def test_a_lone_part_of_a_shapefile_says_what_it_lacks(tmp_path):
    POINTS.to_file(tmp_path / "a.shp")
    (tmp_path / "a.shx").unlink()
    assert contents(tmp_path / "a.shp", FEATURES).problem.endswith("same name with it: .shx.")
    assert "only accompanies another file" in contents(tmp_path / "a.prj", FEATURES).problem


def test_a_late_sidecar_goes_beside_its_file_and_replaces_its_namesake(tmp_path):
    with ZipFile(tmp_path / "old.zip", "w") as old:
        for name in ("data/a.shp", "data/a.prj"):
            old.writestr(name, "old")
    (tmp_path / "a.prj").write_text("new")
    archive.join(
        {"a.prj": (tmp_path / "a.prj").open("rb")}, tmp_path / "old.zip", tmp_path / "new.zip", 1
    )
    with ZipFile(tmp_path / "new.zip") as new:
        held = [(name, new.read(name)) for name in new.namelist()]
    assert held == [("data/a.prj", b"new"), ("data/a.shp", b"old")]


def test_a_name_says_which_inputs_an_upload_may_fit():
    names = ["a.TIF", "a.tif.zip", "a.zip", "v1.2.zip", "a.shp.zip", "a.shp", "a.prj.zip", "a.csv"]
    assert [name for name in names if may_hold(name, [RASTER])] == names[:4]
    assert [name for name in names if may_hold(name, [FEATURES])] == [*names[2:5], "a.csv"]
