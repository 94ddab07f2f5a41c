"""Whatever is made from simulated floods says so."""

import json

import pytest

import overbank_flood as flood
from overbank.engine.runner import Runner
from overbank.store.backends import DiskBackend
from overbank.store.results import Store
from overbank.testing import valley

DEM, FLOODS, _ = valley()


@pytest.fixture(scope="module")
def stack():
    return flood.factors(DEM, names=["hand", "slope"]).factors


def test_through_a_chain_of_files(tmp_path, stack, caplog):
    flood.sample(stack, FLOODS).save(tmp_path)
    flood.train(tmp_path / "samples.gpkg", learner="logistic").save(tmp_path)
    assert json.loads((tmp_path / "scores.json").read_text())["simulated"] is True
    flood.predict(tmp_path / "model.json", stack).save(tmp_path)
    flood.classify(tmp_path / "prediction.tif").save(tmp_path)
    assert "The floods are simulated." in (tmp_path / "classify.stac.json").read_text()
    classes = tmp_path / "classes.tif"
    assert flood.polygons(classes).polygons.attrs["simulated"] == "floods"
    assert "simulated" not in caplog.text
    assert flood.exposure(classes).table.attrs["simulated"] == "floods"
    assert "This is made from simulated floods" in caplog.text
    assert "simulated" not in stack["hand"].attrs


def test_through_the_store(tmp_path, stack):
    runner = Runner(store=(store := Store(DiskBackend(tmp_path))))

    def run(process, output, **inputs):
        return store.outputs(runner.run(process, inputs).record.key)[output]

    samples = run(flood.sample, "samples", factors=stack, floods=FLOODS)
    model = run(flood.train, "model", samples=samples, learner="logistic", folds=0)
    prediction = run(flood.predict, "prediction", model=model, factors=stack)
    assert store.open(prediction).attrs["simulated"] == "floods"


def test_real_floods_are_not_marked(stack):
    real = FLOODS.copy()
    del real.attrs["simulated"]
    model, scores = flood.train(flood.sample(stack, real).samples, learner="logistic")
    assert "simulated" not in {*scores, *model.metadata}


@pytest.mark.slow
def test_a_study_knows_simulated_floods_without_being_told(tmp_path):
    flood.study(DEM, FLOODS).save(tmp_path)
    again = flood.study(DEM, tmp_path / "flooded.tif")
    assert "simulated flooding" in again.scores["summary"]
    assert "The floods are simulated." in again.report
    assert again.flooded.attrs["title"] == "Simulated floods"
    assert again.samples.attrs["simulated"] == "floods"
    assert "simulated" not in again.hillshade.attrs
