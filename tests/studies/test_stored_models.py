"""A study that applies a model from another basin."""

import json

import numpy as np
import pytest

from overbank.api import InputError
from overbank_flood import factors, predict, sample, study, train
from tests.support import overbank, raster, read_tif, valleys, write_tif

HEIGHTS, FLOODED = valleys()
OTHER, OTHER_FLOODED = valleys(seed=1)
DEM = raster(HEIGHTS, 100)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def first():
    return study(DEM, raster(FLOODED, 100), draws=0, folds=2, ratio=3)


def test_a_model_and_its_dem_are_enough_to_make_its_map_again(first):
    again = study(DEM, model=first.model)
    assert again.susceptibility.equals(first.susceptibility)
    assert again.classes.equals(first.classes)
    assert (again.samples, again.spread, again.scores["warnings"]) == (None, None, [])


def test_the_command_maps_a_new_basin_and_says_how_far_the_model_applies(first, tmp_path):
    first.model.save(tmp_path / "model.json")
    write_tif(tmp_path / "other.tif", OTHER, cell=100)
    inputs = "--dem", "other.tif", "--model", "model.json", "--out", "out"
    assert overbank("run", "study", *inputs, cwd=tmp_path).returncode == 0
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    classes, inside = (read_tif(tmp_path / f"out/{n}.tif") for n in ("classes", "applicability"))
    assert scores["breaks"] == first.scores["breaks"]
    assert np.mean(classes[OTHER_FLOODED == 1] > 2) > 0.85
    sentence = f"{inside.mean():.0%} of this land is like the land that it learned from"
    assert sentence in (tmp_path / "out/report.html").read_text()


def test_floods_score_a_stored_model_and_do_not_train_it(first):
    result = study(raster(OTHER, 100), raster(OTHER_FLOODED, 100), model=first.model)
    assert result.scores["auc"] > 0.9
    assert "a fair test only if it was not trained on these floods" in result.scores["summary"]
    assert result.model.arrays.keys() == first.model.arrays.keys()
    np.testing.assert_array_equal(result.model.arrays["value"], first.model.arrays["value"])


def test_unlike_land_and_other_cells_are_warned_of(first):
    warnings = study(raster(3 * OTHER + 2000, 20), model=first.model).scores["warnings"]
    assert "100% of this land is unlike any that the model was trained on" in warnings[0]
    assert "their cells are 20 m and the model's 100 m" in warnings[1]


def test_a_model_knows_how_its_factors_were_derived(caplog):
    soil = {"layers": {"soil": raster(np.indices(HEIGHTS.shape)[0] // 40, 100)}}
    stack = factors(DEM, names=["hand"], stream_area=5, categorical=["soil"], **soil).factors
    model = train(sample(stack, raster(FLOODED, 100)).samples, folds=0).model
    applied = study(DEM, model=model, **soil)
    np.testing.assert_array_equal(applied.susceptibility, predict(model, stack).prediction)
    assert "may not suit" not in caplog.text
    predict(model, factors(DEM, names=["hand"], categorical=["soil"], **soil).factors)
    assert "their stream_area is 1 and the model's 5" in caplog.text
    with pytest.raises(InputError, match="model: it needs soil, which cannot be derived"):
        study(DEM, model=model)
    with pytest.raises(InputError, match="learner: it is for training"):
        study(DEM, model=model, learner="knn", **soil)
