"""The default study where the record is silent, thin or absent."""

import json

import numpy as np
import pytest
from rasterio.transform import rowcol

from benchmarks.cases import Case
from overbank.api import InputError
from overbank_flood import (
    classify,
    event_study,
    explain_place,
    factors,
    predict,
    remap,
    sample,
    study,
    train,
)
from overbank_flood.studies.verdict import verdict
from tests.support import cell_box, centre, features, overbank, raster, read_tif, shared, valleys

HEIGHTS, FLOODED = valleys()
DEM, WEST = raster(HEIGHTS, 100), np.indices(HEIGHTS.shape)[1] < 75
QUICK = {"draws": 0, "folds": 2, "ratio": 3}


@pytest.fixture(scope="module")
def half_erased():
    return study(DEM, raster(FLOODED * WEST, 100), draws=0)


@pytest.mark.slow
def test_a_dem_alone_gives_a_map_and_says_that_nothing_scored_it(valley, tmp_path):
    assert overbank("run", "study", "--dem", valley.dem, "--out", tmp_path).returncode == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert "auc" not in scores
    assert "nothing local was there to score it" in scores["summary"]
    assert scores["summary"] in (tmp_path / "report.html").read_text()
    classes, plain = (read_tif(tmp_path / f"{name}.tif") for name in ("classes", "floodplain"))
    assert classes[plain == 1].min() == 3
    assert np.mean(classes[FLOODED == 1] > 2) > 0.8 > 0.4 > np.mean(classes[FLOODED == 0] > 2)
    assert scores["unrecorded_km2"] == scores["floodplain_km2"] == pytest.approx(plain.sum() / 100)


@pytest.mark.parametrize("given", [{"learner": "knn"}, {"recipe": "seoul"}, {"layers": {"a": DEM}}])
def test_what_needs_a_record_is_refused_without_one(given):
    with pytest.raises(InputError, match=f"{next(iter(given))}: it needs a flood record"):
        study(DEM, **given)


@pytest.mark.slow
def test_floodplain_is_never_very_low_for_want_of_a_record(half_erased):
    classes, unrecorded = half_erased.classes.to_numpy(), half_erased.unrecorded.to_numpy() == 1
    assert classes[half_erased.floodplain == 1].min() > 1
    assert np.mean(classes[(FLOODED == 1) & ~WEST] == 1) < 0.02
    assert np.mean(classes <= 2) > 0.5
    np.testing.assert_array_equal(unrecorded[:, 85:], half_erased.floodplain[:, 85:])
    assert not unrecorded[(FLOODED == 1) & WEST].any()
    assert f"{unrecorded.sum() / 100:,.1f} km² is unrecorded" in half_erased.report


@pytest.mark.slow
def test_the_class_table_is_held_out(half_erased):
    held, trained = (
        np.cumsum([row["flood_share"] for row in half_erased.scores[table]][::-1])
        for table in ("classes", "classes_in_training")
    )
    assert held[1] > 0.5
    assert held[3] > 0.99
    assert held.tolist() != trained.tolist()
    assert "Very high: on the lowest ground" in half_erased.classes.attrs["description"]


@pytest.mark.slow
def test_the_reasons_for_every_place_add_up_even_on_the_floor(half_erased):
    stack, index = factors(DEM).factors, half_erased.susceptibility.to_numpy()
    plain = np.where(half_erased.floodplain == 1, index, 1)
    for cell in (plain.argmin(), index.argmin(), index.argmax()):
        point = features(centre(*divmod(cell, 150), 100)).to_crs(4326).geometry[0]
        place = explain_place(half_erased.model, stack, point.x, point.y).place
        log_odds = place["base"] + sum(each["effect"] for each in place["contributions"])
        assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(index.flat[cell], rel=1e-4)


def test_a_chain_by_hand_is_anchored_and_keeps_its_models_classes():
    stack = factors(DEM).factors
    model = train(sample(stack, raster(FLOODED * WEST, 100)).samples, folds=2).model
    index = predict(model, stack).prediction
    classes, breaks = classify(index)
    assert (model.learner, breaks) == ("anchored", model.metadata["classing"]["breaks"])
    assert classes.to_numpy()[stack["floodplain"] == 1].min() > 1
    assert classify(index, method="natural-breaks").breaks != breaks


def points(cells):
    return features(*(centre(row, column, 100) for row, column in cells))


@pytest.mark.slow
def test_a_few_clustered_reports_are_called_so_and_claim_no_more_than_terrain():
    cells = np.argwhere(FLOODED)
    towns = [cells[np.hypot(*(cells - cells[place]).T).argsort()[:12]] for place in (40, -40)]
    scores = study(DEM, points(np.concatenate(towns)), **QUICK).scores
    assert scores["record"] == {"flood_cells": 24, "small": True, "clustered": True}
    assert "The record is small and clustered" in scores["warnings"][0]
    assert "%" not in scores["summary"]
    assert scores["classes"][-1]["flood_share"] <= 0.5


@pytest.mark.slow
def test_one_report_still_gives_a_map_but_no_score():
    result = study(DEM, points(np.argwhere(FLOODED)[200:201]), draws=2)
    assert "auc" not in result.scores
    assert "none could be held out" in result.scores["summary"]
    assert np.mean(result.classes.to_numpy()[FLOODED == 1] == 1) < 0.02


@pytest.mark.parametrize(("lead", "warned"), [([-0.002, 0.03], False), ([0.004, 0.02], True)])
def test_a_baseline_is_warned_of_only_when_it_leads_by_more_than_noise(lead, warned):
    scores = {
        "basis": "record",
        "record": {"flood_cells": 900, "small": False, "clustered": False},
    }
    scores |= {"floodplain_km2": 9, "floodplain_very_low_km2": 0, "unknown_river_km2": 0}
    scores |= {"auc": 0.95, "auc_interval": [0.9, 0.97]}
    scores |= {"baselines": {"floodplain_index": {"auc": 0.96, "lead_interval": lead}}}
    assert bool(verdict(scores)["warnings"]) == warned


@pytest.mark.parametrize("wetter_west", [True, False])
@pytest.mark.slow
def test_more_rain_never_lowers_the_map(wetter_west):
    gradient = np.linspace(50, 150, 150) * np.ones((120, 1))
    rain = raster(gradient[:, ::-1] if wetter_west else gradient, 100)
    first = study(DEM, raster(FLOODED * WEST, 100), layers={"rain": rain}, **QUICK)
    wetter = remap(first.model, first.factors, rain * 1.2)
    assert (wetter.susceptibility >= first.susceptibility).all()
    assert ((wetter.classes > first.classes).mean() > 0.01) == wetter_west
    assert any("learned nothing" in note for note in first.scores["notes"]) != wetter_west


@pytest.mark.slow
def test_ndvi_joins_the_usual_factors_without_its_bands():
    bands = {"red": DEM * 0 + 0.1, "nir": DEM / 1000}
    result = study(DEM, raster(FLOODED, 100), layers=bands, extra_names=["ndvi"], **QUICK)
    assert result.scores["settings"]["names"] == [*factors(DEM).factors, "ndvi"]


@pytest.mark.slow
def test_an_event_study_learns_from_a_survey_beyond_the_area_to_map():
    west, east = (features(cell_box(0, left, 120, left + 75, 100)) for left in (0, 75))
    north = np.indices(HEIGHTS.shape)[0] < 60
    events = {"a": raster(FLOODED * north, 100), "b": raster(FLOODED * ~north, 100)}
    result = event_study(DEM, events=events, surveyed=west, area=east)
    assert result.table["flood_cells"].sum() == FLOODED[WEST].sum()
    np.testing.assert_array_equal(result.susceptibility.isnull(), WEST)


@pytest.mark.slow
def test_the_torridges_unsurveyed_valleys_are_floodplain_however_the_dem_is_cut():
    case = Case(shared("torridge"))
    inputs = {"floods": case.floods, "draws": 0} | case.land
    result = study(**inputs)
    classes = result.classes.to_numpy()
    floor = factors(**case.land, names=["hand_25km2"]).factors["hand_25km2"].to_numpy() < 1
    assert (classes[floor] > 1).all()
    # The Okement at Jacobstowe and at Monkokehampton.
    for place in zip(*rowcol(case.grid.transform, [259100, 257600], [101700, 105500]), strict=True):
        around = tuple(slice(each - 6, each + 7) for each in place)
        assert result.unrecorded[around].any()
        assert classes[around].max() >= 4
    cut = case.dem.where(~np.isnan(case.extent))
    for change, most in (({"dem": cut}, 0.02), ({"seed": 1}, 0.1)):
        other = study(**inputs | change).classes.to_numpy()
        above = (classes != 255) & (np.maximum(classes, other) > 1)
        assert np.mean(classes[above] != other[above]) < most


def test_with_no_record_the_legend_claims_nothing_and_extra_factors_are_only_derived():
    result = study(DEM, extra_names=["curvature"])
    legend = result.classes.attrs["description"]
    assert "%" not in legend
    assert "not a chance of flooding" in legend
    assert result.unrecorded is None
    assert "Nothing here has tested this map" in result.report
    assert list(result.factors) == ["curvature"]
    assert any("makes no use of curvature" in note for note in result.scores["notes"])
    assert result.classes.equals(study(DEM).classes)


def test_one_stray_report_does_not_raise_the_map():
    hilltop = np.unravel_index(HEIGHTS.argmax(), HEIGHTS.shape)
    assert np.mean(study(DEM, points([hilltop]), draws=0).classes > study(DEM).classes) < 0.05
