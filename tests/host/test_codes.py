"""Codes that float32 cannot hold stay whole and apart, from the file to every output."""

from contextlib import nullcontext

import geopandas as gpd
import numpy as np
import pytest

import overbank_flood as flood
from overbank.api import InputError, Model
from overbank.api.legend import Legend
from overbank.engine.runner import Runner
from overbank.store.backends import DiskBackend
from overbank.store.results import Store
from tests.support import cell_box, centre, features, in_tiles, raster, read_tif, write_tif

ROWS, COLUMNS = np.mgrid[:60, :80]
DEM = raster(100 + 0.3 * (60 - ROWS) + np.abs(COLUMNS - 40))
CLASSES = raster(np.ones((60, 80)))
QUARTER_KM2 = 15 * 80 * 0.0009


@pytest.fixture(params=["whole", "tiled"])
def _tiling(request):
    with in_tiles(32) if request.param == "tiled" else nullcontext():
        yield


def bands(folder, first, dtype="int32", **profile):
    """Four codes, each in fifteen rows."""
    return write_tif(folder / "codes.tif", (first + ROWS // 15).astype(dtype), **profile)


@pytest.mark.usefixtures("_tiling")
@pytest.mark.parametrize("finer", [1 / 3, 1, 2])
def test_zones_stay_apart_from_cells_of_any_size(tmp_path, finer):
    rows = np.arange(round(60 * finer))[:, np.newaxis] + np.zeros(round(81 * finer))
    zones = np.int32(360610001 + rows // round(15 * finer))
    table = flood.exposure(CLASSES, zones=write_tif(tmp_path / "z.tif", zones, 30 / finer)).table
    assert table["zone"].tolist() == [360610001, 360610002, 360610003, 360610004]
    assert table["area_km2"].tolist() == pytest.approx([QUARTER_KM2] * 4)


@pytest.mark.parametrize("first", [2494701, 31000001])
def test_each_code_has_its_own_column_and_entry_in_a_legend(tmp_path, first):
    layers, names = {"soil": bands(tmp_path, first)}, [str(first + step) for step in range(4)]
    table = flood.exposure(CLASSES, layers=layers, categorical=["soil"]).table
    assert table.iloc[0, 3:].to_dict() == pytest.approx(
        {f"soil_{name}_km2": QUARTER_KM2 for name in names}
    )
    stack = flood.factors(DEM, names=["slope"], layers=layers).factors
    assert [entry.label for entry in Legend.of(stack["soil"]).entries] == names
    ratios = flood.frequency_ratio(stack, raster(ROWS >= 45)).table.query("factor == 'soil'")
    assert ratios.set_index("grade")["ratio"].to_dict() == dict(
        zip(names, [0, 0, 0, 4], strict=True)
    )


def test_polygons_keep_their_codes():
    halves = features(cell_box(0, 0, 30, 80), cell_box(30, 0, 60, 80), mukey=[31000001, 31000003])
    soil = flood.factors(DEM, names=["slope"], layers={"soil": halves}).factors["soil"]
    assert soil[[0, -1], 0].to_numpy().tolist() == [31000001, 31000003]


@pytest.mark.usefixtures("_tiling")
def test_samples_and_models_tell_codes_apart_through_their_files(tmp_path):
    layers = {"soil": bands(tmp_path, 31000001)}
    flood.factors(DEM, names=["slope"], layers=layers).save(tmp_path / "a")
    stack, wet = tmp_path / "a" / "factors", ROWS // 15 == 2
    flood.sample(stack, raster(wet)).save(tmp_path / "b")
    samples = gpd.read_file(path := tmp_path / "b" / "samples.gpkg")
    assert samples["soil"].dtype == np.int64
    assert set(samples.query("label == 1")["soil"]) == {31000003}
    flood.train(path, learner="logistic", names=["soil"], folds=0).save(tmp_path / "c")
    model = Model.load(tmp_path / "c" / "model.json")
    assert model.metadata["encoder"]["columns"][0]["categories"] == [*range(31000001, 31000005)]
    np.testing.assert_array_equal(flood.predict(model, stack).prediction > 0.5, wet)
    rows = flood.predict(model, samples).prediction
    assert (rows["prediction"] > 0.5).tolist() == (samples["label"] == 1).tolist()


@pytest.mark.usefixtures("_tiling")
def test_the_store_keeps_codes(tmp_path):
    store = Store(DiskBackend(tmp_path / "store"))
    inputs = {"dem": DEM, "names": ["slope"], "layers": {"soil": bands(tmp_path, 360610001)}}
    stored = store.outputs(Runner(store=store).run(flood.factors, inputs).record.key)["factors"]
    np.testing.assert_array_equal(store.open(stored)["soil"], 360610001 + ROWS // 15)
    np.testing.assert_array_equal(read_tif(store.export(stored, "soil")), 360610001 + ROWS // 15)
    again = flood.frequency_ratio(store.export(stored), raster(ROWS >= 45)).table
    assert again.query("factor == 'soil' and floods > 0")["grade"].tolist() == ["360610004"]


def test_a_watershed_names_its_commonest_code(tmp_path):
    layers = {"soil": write_tif(tmp_path / "soil.tif", np.int32(31000001 + 2 * (ROWS > 40)))}
    found = flood.watersheds(DEM, features(centre(55, 40), gauge=["a"]), layers=layers).watersheds
    assert found[["soil_class", "soil_outlet"]].to_numpy().tolist() == [[31000001, 31000003]]


def test_agreement_keeps_a_references_zones_apart(tmp_path):
    classes = raster(1 + 4 * (ROWS < 15))
    scores = flood.agreement(classes, bands(tmp_path, 360610001), zones=["360610002"]).scores
    row = scores["table"][-1]
    assert (row["zone"], row["miss_km2"]) == ("360610002", pytest.approx(QUARTER_KM2))


@pytest.mark.usefixtures("_tiling")
@pytest.mark.parametrize(("dtype", "fill"), [("int32", -(2**31)), ("float64", -1.7e308)])
def test_a_large_fill_value_leaves_a_layer_in_float32(tmp_path, dtype, fill):
    path = write_tif(tmp_path / "a.tif", np.where(ROWS < 9, fill, 7).astype(dtype))
    layer = flood.factors(DEM, names=["slope"], layers={"a": path}, categorical=["a"]).factors["a"]
    assert (layer.dtype, int(layer.count())) == (np.float32, 51 * 80)


@pytest.mark.usefixtures("_tiling")
def test_large_amounts_are_still_amounts(tmp_path):
    path = write_tif(tmp_path / "a.tif", np.int32(10**8 + 1000 * DEM.to_numpy()))
    assert flood.hand(path, stream_area=0.05).hand.dtype == np.float32
    assert set(np.unique(flood.classify(path, count=2).classes)) == {1, 2}
    assert flood.validate(path, raster(DEM > 140)).scores["auc"] == 1


def test_codes_that_no_float_can_keep_apart_are_refused(tmp_path):
    with pytest.raises(InputError, match="zones: it has whole numbers of 16 digits or more"):
        flood.exposure(CLASSES, zones=bands(tmp_path, 2**60, "int64"))
