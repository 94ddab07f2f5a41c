"""An input that takes one file or several, through each interface."""

import json

import pytest

from overbank.client import Client
from tests.example_plugin import kinds
from tests.server.harness import plugin_environment
from tests.support import centre, features, overbank, write_tif

RASTER, FEATURES = "DataArray", "GeoDataFrame"


@pytest.fixture
def records(tmp_path):
    features(centre(0, 0)).to_file(tmp_path / "points.gpkg")
    return write_tif(tmp_path / "extent.tif", [[1.0, 0.0]]), tmp_path / "points.gpkg"


def test_python_and_the_client_take_none_one_or_several(server, records):
    with Client(server.url) as client:
        for call in (kinds, client.kinds):
            assert call("a").kinds == []
            assert call("a", records[0]).kinds == [RASTER]
            assert call("a", features(centre(0, 0))).kinds == [FEATURES]
            assert call("a", [records[0], features(centre(0, 0))]).kinds == [RASTER, FEATURES]


@pytest.mark.slow
def test_the_command_takes_a_repeated_flag(records, tmp_path):
    flags = "--title", "a", "--records", records[0], "--records", records[1], "--out", tmp_path
    result = overbank("run", "kinds", *flags, env=plugin_environment(tmp_path))
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "kinds.json").read_text()) == [RASTER, FEATURES]


def test_a_request_takes_a_link_a_nested_process_or_an_array_of_them(server, records):
    extent, points = map(server.upload, records)
    nested = {"process": "lowland", "inputs": {"hand": extent}}
    for given, expected in (
        (points, [FEATURES]),
        (nested, [RASTER]),
        ([nested, points, extent], [RASTER, FEATURES, RASTER]),
    ):
        assert server.execute("kinds", {"title": "a", "records": given}).json()["kinds"] == expected
    inputs = server.get("/processes/kinds").json()["inputs"]
    assert (inputs["records"]["minOccurs"], inputs["records"]["maxOccurs"]) == (0, "unbounded")
    assert [name for name in inputs if "main" in inputs[name].get("keywords", [])] == ["records"]


def test_an_array_of_one_stands_for_its_item(server, hand):
    sum = {"first": [1], "second": [{"process": "add", "inputs": {"first": 2, "second": 3}}]}
    inputs = {"hand": [hand], "scale": [{"process": "add", "inputs": sum}]}
    assert server.execute("count-lowland", inputs).json() == {"cells": 6}
    inputs = {"text": [{"value": "a"}], "numbers": [1], "object": [{"value": {"b": [2]}}]}
    echoed = server.execute("echo", inputs).json()
    assert (echoed["text"], echoed["numbers"], echoed["object"]["value"]) == ("a", [1], {"b": [2]})
    assert server.execute("lowland", {"hand": [hand, hand]}).status_code == 400


def test_two_parts_of_one_name_are_refused(server):
    parts = [("file", ("floods.csv", text)) for text in ("lon,lat\n1,2", "lon,lat\n3,4")]
    assert "two files in the form have the same name" in server.post("/uploads", files=parts).text
