import json
import re

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from rasterio.features import geometry_mask
from scipy import ndimage

from overbank_flood import cross_validate, factors, nhand, nhand_study, predict, study
from overbank_flood.studies.recipes import RECIPES
from overbank_flood.studies.simulation import jacksboro
from tests.support import cell_box, features, overbank, raster, read_tif, shared, valleys

QUICK = {"learner": "logistic", "max_floods": 200}


def headings(page):
    return re.findall("<h[23]>(.*?)</h[23]>", page)


@pytest.mark.parametrize(
    ("case", "least"), [("torridge", 0.98), ("tyne", 0.95), ("essex", 0.95), ("calgary", 0.96)]
)
@pytest.mark.slow
def test_a_real_study_maps_its_whole_area_on_the_dems_grid(tmp_path, case, least):
    folder = shared(case)
    if case == "calgary":
        inputs = "--floods", folder / "floods.tif", "--water", folder / "water.tif"
    else:
        inputs = "--floods", folder / "floods.gpkg", "--area", folder / "area.gpkg"
    result = overbank("run", "study", "--dem", folder / "dem.tif", *inputs, "--out", tmp_path)
    assert result.returncode == 0, result.stderr

    with rasterio.open(folder / "dem.tif") as dem:
        grid, wanted = (dem.crs, dem.transform, dem.shape), np.isfinite(read_tif(dem.name))
    if case != "calgary":
        wanted &= geometry_mask(gpd.read_file(inputs[-1]).geometry, grid[2], grid[1], invert=True)
    for name in ("susceptibility", "classes", "applicability", "spread"):
        with rasterio.open(tmp_path / f"{name}.tif") as file:
            assert (file.crs, file.transform, file.shape) == grid
        np.testing.assert_array_equal(np.isfinite(read_tif(file.name)), wanted)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["auc_random"] > scores["auc"] > max(least, scores["baselines"]["hand"]["auc"])
    assert [row["class"] for row in scores["classes"]] == [1, 2, 3, 4, 5]


@pytest.mark.slow
def test_the_demo_says_simulated_wherever_it_shows_a_result(tmp_path):
    result = overbank("demo", cwd=tmp_path)
    out = tmp_path / "overbank-demo"
    assert "simulated" in result.stdout
    assert str(out / "report.html") in result.stdout
    assert "The floods are simulated" in (out / "report.html").read_text()
    assert json.loads((out / "scores.json").read_text())["simulated"] is True
    with rasterio.open(out / "susceptibility.tif") as file:
        assert file.tags(1)["overbank_simulated"] == "floods"
        assert file.bounds.top == pytest.approx(36.7329, abs=1e-3)


def test_a_gappy_layer_leaves_no_hole_and_the_model_gives_the_map(valley):
    soil = np.where(np.indices((120, 150))[1] < 30, np.nan, np.indices((120, 150))[0] // 60 + 1)
    layers = {"layers": {"soil": raster(soil, 100)}, "categorical": ["soil"]}
    result = study(valley.dem, valley.floods, **layers, **QUICK, title="<script>x</script>")
    assert result.susceptibility.notnull().all()
    assert (result.applicability[:, :30] == 0).all()
    assert result.applicability[:, 30:].mean() > 0.8
    assert any("soil" in note and "3,600" in note for note in result.scores["notes"])
    assert "Classes by soil" in headings(result.report)
    assert "<script>" not in result.report
    again = predict(result.model, factors(valley.dem, **layers).factors).prediction
    np.testing.assert_array_equal(again, result.susceptibility)


@pytest.mark.slow
def test_a_survey_and_the_area_to_map_may_be_different_places(valley):
    north, south = features(cell_box(0, 0, 80, 150, 100)), features(cell_box(80, 0, 120, 150, 100))
    result = study(valley.dem, valley.floods, surveyed=north, area=south, **QUICK)
    assert result.samples.within(north.geometry[0]).all()
    assert result.scores["cells_scored"] == 80 * 150
    assert result.susceptibility[80:].count() == result.susceptibility.count() == 40 * 150
    assert result.spread.count() == (result.applicability != 255).sum() == 40 * 150


@pytest.mark.slow
def test_level_ground_gets_a_score_everywhere():
    floods = np.random.default_rng(0).random((40, 40)) < 0.1
    result = study(raster(np.full((40, 40), 250.3)), raster(floods))
    assert result.susceptibility.notnull().all()
    assert "Do not plan on it" in result.report


@pytest.mark.slow
def test_the_zijiang_recipe_shows_its_own_score_beside_the_honest_one(valley):
    result = study(valley.dem, valley.floods, recipe="zijiang", max_floods=60, folds=2, draws=2)
    assert result.model.learner == "stacking"
    table = result.comparison.set_index(["learner", "sampler"])
    assert len(table) == 16
    assert table.loc[("stacking", "fr-ocsvm"), "auc"] == result.scores["auc"]
    assert result.scores["auc_own_samples"] > result.scores["auc"]
    wanted = {"The factors", "Frequency ratios", "The non-flood sets", "Each model&#39;s map"}
    assert wanted <= set(headings(result.report))


@pytest.mark.slow
def test_the_yunnan_recipe_tunes_three_kernels_and_cuts_in_fifths(valley):
    result = study(valley.dem, valley.floods, recipe="yunnan", max_floods=40, folds=2, draws=2)
    assert len(result.model.metadata["search"]) == 12
    assert result.scores["breaks"] == pytest.approx([0.2, 0.4, 0.6, 0.8])
    assert set(result.comparison["learner"]) == set(RECIPES["yunnan"].variants)
    assert result.comparison["kappa_own_samples"].min() > 0.5


def test_a_recipes_settings_give_way_to_the_users():
    yunnan = RECIPES["yunnan"]
    assert list(yunnan.overridden(parameters={"C": 5}).space) == ["gamma"]
    assert not yunnan.overridden(search="none").space
    assert (yunnan.overridden(learner="knn").search, yunnan.overridden().search) == ("none", "grid")


@pytest.mark.slow
def test_the_nhand_study_compares_six_regressors_in_two_groups():
    heights, _ = valleys()
    dem, water = raster(heights, 100), raster(heights == ndimage.minimum_filter1d(heights, 31), 100)
    result = nhand_study(dem, water, cells=200, max_trees=10, folds=2)
    assert result.nhand.equals(nhand(dem, water).nhand)
    assert result.table.groupby("group")["learner"].nunique().tolist() == [6, 6]
    assert result.table.query("learner == 'knn'")["r2_in_training"].tolist() == pytest.approx(
        [1, 1]
    )
    assert result.table["r2"].max() > 0.8
    assert {"Where", "Learning NHAND", "How each factor acts"} <= set(headings(result.report))


def clumps(shape, seed):
    """Simulated floods in round patches, placed with no regard to the terrain."""
    centres = np.ones(shape, bool)
    centres.flat[np.random.default_rng(seed).choice(centres.size, 150, replace=False)] = False
    return ndimage.distance_transform_edt(centres) < 6


NULL_CASES = [
    *((recipe, None) for recipe in RECIPES),
    *(("default", name) for name in ("buffer", "ocsvm", "fr-buffer", "fr-ocsvm", "all-cells")),
]


@pytest.mark.parametrize(("recipe", "sampler"), NULL_CASES)
@pytest.mark.slow
def test_floods_that_owe_nothing_to_terrain_score_near_a_half(recipe, sampler):
    dem, plan = jacksboro(), RECIPES[recipe].overridden(sampler=sampler)
    names = "sampler", "ratio", "learner", "parameters", "search", "space", "search_folds"
    inputs = {name: getattr(plan, name) for name in names}
    inputs["max_floods"] = plan.max_floods if recipe == "default" else 150
    floods = dem.copy(data=clumps(dem.shape, 0))
    scores = cross_validate(factors(dem, names=plan.names).factors, floods, **inputs).scores
    assert scores["auc"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_a_free_learners_own_samples_flatter_it_on_such_floods():
    dem = jacksboro()
    floods = dem.copy(data=clumps(dem.shape, 0))
    scores = cross_validate(factors(dem).factors, floods, learner="xgboost").scores
    assert scores["auc"] == pytest.approx(0.5, abs=0.05)
    assert scores["auc_own_samples"] > scores["auc"] + 0.2


@pytest.mark.slow
def test_a_comparison_samples_as_the_study_does(valley):
    inputs = {"sampler": "buffer", "sampler_parameters": {"distance": 1000}, "draws": 0, "folds": 2}
    result = study(valley.dem, valley.floods, recipe="seoul", **inputs)
    assert result.comparison["auc"].tolist() == [result.scores["auc"]]
    assert not any("simpler" in each for each in result.scores["warnings"])
