import inspect
import json
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

import pytest

import overbank_flood
from overbank.api import InputError, PluginError, Sampler, factor, process
from overbank.cli import flags
from overbank.engine.description import describe
from overbank.engine.registry import installed
from tests import example_plugin
from tests.support import ROOT, install_plugin, overbank, raster, read_tif, write_tif

EXAMPLE = (ROOT / "tests/example_plugin.py").read_text()


def test_one_declaration_gives_the_ogc_description():
    described = describe(example_plugin.lowland, installed())
    assert described["title"] == "Find land that lies little above its nearest stream"
    assert described["inputs"]["hand"]["minOccurs"] == 1
    assert described["inputs"]["hand"]["schema"]["contentMediaType"].startswith("image/tiff")
    assert described["inputs"]["max_height"]["schema"] == {
        "type": "number",
        "minimum": 0,
        "exclusiveMinimum": True,
        "default": 5.0,
    }
    assert described["outputs"]["mask"]["description"] == "1 where low, else 0"


def test_titles_are_shown_beside_names():
    untitled = Sampler("near-floods", print, "A plugin that gives no title.")
    titled = Sampler("sre", print, "", title="Surface range envelope")
    registry = replace(installed(), samplers={"near-floods": untitled, "sre": titled})
    described = describe(overbank_flood.sample, registry)["inputs"]["sampler"]
    assert [(each["value"], each["title"]) for each in described["form"]["choices"]] == [
        ("near-floods", "Near floods"),
        ("sre", "Surface range envelope"),
    ]
    listed = "One of: near-floods (Near floods), sre (Surface range envelope)."
    assert listed in flags.option("sampler", described).help
    assert factor(units="m", source="", title="Two HANDs")(print).title == "Two HANDs"
    assert process(id="a", version="1", title="Sum")(example_plugin.add.function).title == "Sum"


def test_one_declaration_gives_the_python_call(tmp_path):
    path = write_tif(tmp_path / "hand.tif", [[1.0, 9.0]])
    assert example_plugin.lowland(path).mask.values.tolist() == [[True, False]]
    assert example_plugin.lowland(raster([1, 9]), max_height=10).mask.all()
    assert list(inspect.signature(example_plugin.count_lowland).parameters) == ["hand", "scale"]


def test_one_declaration_gives_the_command(tmp_path):
    environment = install_plugin(tmp_path, "example", EXAMPLE)
    hand = write_tif(tmp_path / "hand.tif", [[1.0, 7.0, 9.0]])
    arguments = "--hand", hand, "--max-height", 8, "--out", tmp_path / "out"
    assert overbank("run", "lowland", *arguments, env=environment).returncode == 0
    assert read_tif(tmp_path / "out/mask.tif").tolist() == [[1, 1, 0]]
    inputs = json.loads(overbank("describe", "factors", env=environment).stdout)["inputs"]
    assert "twice_hand" in inputs["names"]["schema"]["enum"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "hand: lowland needs this input"),
        ({"hand": raster([1]), "max_height": 0}, "max_height: Input should be greater than 0"),
        ({"hand": raster([1]), "max_height": float("nan")}, "max_height: .* finite"),
        ({"hand": raster([1]), "max_hight": 1}, "max_hight: .* did you mean max_height"),
        ({"hand": 5}, "hand: wrong type: this input takes raster, but got int"),
        ({"hand": "nowhere.tif"}, "hand: there is no file nowhere.tif"),
    ],
)
def test_bad_input_names_the_input_and_the_cause(inputs, message):
    with pytest.raises(InputError, match=message):
        example_plugin.lowland(**inputs)


def test_a_duplicate_id_stops_start_up_and_names_both_packages(tmp_path):
    install_plugin(tmp_path, "first-kit", EXAMPLE)
    result = overbank("processes", env=install_plugin(tmp_path, "second-kit", EXAMPLE))
    assert result.returncode == 1
    assert all(word in result.stderr for word in ("first-kit", "second-kit", "'lowland'"))
    assert "Traceback" not in result.stderr


def test_a_broken_plugin_is_reported_and_the_rest_load(tmp_path):
    result = overbank("processes", env=install_plugin(tmp_path, "broken-kit", "import absent"))
    assert result.returncode == 0
    assert "broken-kit" in result.stderr
    assert "absent" in result.stderr
    assert "study" in result.stdout


def test_a_process_must_declare_its_outputs():
    class Out(NamedTuple):
        value: int

    def untyped(value) -> Out: ...
    def unnamed(value: int) -> int: ...

    with pytest.raises(PluginError, match="value a type annotation"):
        process(id="a", version="1")(untyped)
    with pytest.raises(PluginError, match="NamedTuple"):
        process(id="a", version="1")(unnamed)


def test_listing_imports_no_heavy_library():
    code = (
        "import sys; from overbank.cli.commands import overbank;"
        "overbank(['describe', 'study'], standalone_mode=False);"
        "heavy = {'numba', 'sklearn', 'xgboost', 'xarray', 'pandas', 'rasterio', 'matplotlib'};"
        "sys.exit(sorted(heavy & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


def test_every_built_in_process_is_a_documented_function():
    for id, declared in installed().processes.items():
        assert id == "echo" or getattr(overbank_flood, id.replace("-", "_")) is declared
        assert all(port.description for port in (declared.inputs | declared.outputs).values())
