from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from overbank.api import InputError
from overbank_flood import predict, train
from overbank_flood.modelling import mapping
from tests.support import raster, stack

NAMES = [*"abcd"]


def test_a_ready_table_trains_without_its_coordinates(samples, tmp_path, caplog):
    table = samples.drop(columns="depth").rename(columns={"label": "Label "})
    table.assign(POINT_X=1.5, Latitude=2.5, OBJECTID=range(500)).to_csv(tmp_path / "samples.csv")
    model, scores = train(tmp_path / "samples.csv", learner="logistic")
    assert model.metadata["factors"] == NAMES
    assert "not used, as coordinates or identifiers" in caplog.text
    assert scores["auc_random"] > 0.9
    assert "auc" not in scores


def test_an_amount_is_scored_as_a_regression(samples):
    scores = train(samples, target="depth", names=NAMES, learner="lasso").scores
    # The linear part holds 4 of the variance of 5.25.
    assert scores["r2_random"] == pytest.approx(4 / 5.25, abs=0.06)
    assert scores["mse_random"] == pytest.approx(1.25, abs=0.25)
    assert scores["rmse_random"] == pytest.approx(scores["mse_random"] ** 0.5)
    with pytest.raises(InputError, match=r"label must hold both 1 \(flood\) and 0"):
        train(samples.assign(label=samples["label"] + 1))


@pytest.mark.parametrize(
    "inputs",
    [
        {"search": "grid", "space": {"n_neighbors": [1, 9, 390]}},
        {"search": "bayesian", "space": {"n_neighbors": {"low": 1, "high": 390, "log": True}}},
        {"search": "bayesian"},
    ],
)
def test_a_search_finds_good_parameters_and_repeats(samples, inputs):
    inputs = inputs | {
        "learner": "knn",
        "parameters": {"weights": "uniform"},
        "trials": 12,
        "folds": 0,
    }
    model, scores = train(samples, target="depth", names=NAMES, **inputs)
    assert 3 <= model.metadata["parameters"]["n_neighbors"] <= 25
    assert scores["search"][0]["score"] == max(trial["score"] for trial in scores["search"])
    assert scores == train(samples, target="depth", names=NAMES, **inputs).scores


def test_a_bad_space_is_refused(samples):
    with pytest.raises(InputError, match="space: a grid needs a list"):
        train(samples, search="grid", space={"max_depth": {"low": 1, "high": 5}})
    with pytest.raises(InputError, match="search: a space is given"):
        train(samples, space={"max_depth": [2]})


@pytest.fixture(scope="module")
def model():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(
        {"slope": generator.uniform(0, 30, 900), "hand": generator.uniform(0, 20, 900)}
    )
    table["soil"] = generator.choice([1, 2], 900)
    table["label"] = (table["hand"] + table["slope"] / 3 + table["soil"] < 12).astype(int)
    table.attrs["factors"] = {"soil": {"kind": "categorical"}}
    return train(table, folds=0).model


def test_factors_are_matched_by_name(model):
    layers = stack(slope=[2, 25], hand=[15, 1], soil=[1, 2])
    reordered = layers[["soil", "hand", "slope"]]
    assert predict(model, layers).prediction.equals(predict(model, reordered).prediction)
    with pytest.raises(InputError, match="factors: the model needs hand"):
        predict(model, layers[["slope", "soil"]])


def test_gaps_new_classes_and_far_values_are_mapped_but_not_applicable(model, caplog):
    gap = np.nan
    layers = stack(slope=[5, 5, 5, 5, gap], hand=[3, 3, 3, 300, gap], soil=[1, 3, gap, 1, gap])
    prediction, applicability = predict(model, layers)
    assert prediction.notnull().values.tolist() == [[True, True, True, True, False]]
    assert applicability.values.tolist() == [[1, 0, 0, 0, 255]]
    assert "soil is missing, or a class never trained on, in 2 cells" in caplog.text


def test_a_new_combination_of_known_values_is_not_applicable():
    generator = np.random.default_rng(0)
    values = generator.uniform(0, 10, (600, 1)) + generator.normal(0, 0.3, (600, 2))
    table = pd.DataFrame(values, columns=["a", "b"]).assign(depth=values.sum(axis=1))
    model = train(table, target="depth", learner="knn", folds=0).model
    found = predict(model, pd.DataFrame({"a": [2, 8, 2], "b": [2, 8, 8]})).applicability
    assert found["applicability"].tolist() == [1, 1, 0]


def test_tiles_give_what_a_table_gives(model):
    generator, shape = np.random.default_rng(0), (70, mapping.BATCH[1] + 21)
    amounts = {name: generator.uniform(0, 25, shape) for name in ("slope", "hand")}
    layers = stack(**amounts, soil=generator.integers(1, 3, shape))
    table = pd.DataFrame({name: layers[name].values.ravel() for name in layers})
    for mapped, listed in zip(predict(model, layers), predict(model, table), strict=True):
        np.testing.assert_array_equal(mapped.values.ravel(), listed.iloc[:, -1])
    within = raster(np.indices(shape)[1] < 10)
    assert predict(model, layers, area=within).prediction.count() == 700


def test_bearings_wrap_round():
    bearings = np.random.default_rng(0).uniform(0, 360, 500)
    table = pd.DataFrame({"aspect": bearings, "label": (np.cos(np.radians(bearings)) > 0.5) * 1})
    model = train(table, learner="logistic", folds=0).model
    north, also_north, south = predict(model, stack(aspect=[1, 359, 180])).prediction.values[0]
    assert min(north, also_north) > 0.9 > 0.1 > south


def test_an_index_becomes_a_probability_only_at_a_known_prevalence():
    table = pd.DataFrame({"a": [0] * 5 + [1] * 5, "label": [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]})
    inputs = {"learner": "logistic", "parameters": {"alpha": 0}, "folds": 0}
    model = train(table, **inputs).model
    index, corrected = (
        predict(model, stack(a=[1]), prevalence=each).prediction for each in (None, 0.0726)
    )
    assert (index.item(), index.attrs["units"]) == (pytest.approx(0.8), "index")
    assert (corrected.item(), corrected.attrs["units"]) == (
        pytest.approx(0.2385, abs=1e-4),
        "probability",
    )
    table.attrs["sampler"] = "fr-ocsvm"
    with pytest.raises(InputError, match=r"prevalence: .*even draw"):
        predict(train(table, **inputs).model, stack(a=[1]), prevalence=0.1)


@pytest.mark.parametrize("learner", ["random-forest", "knn", "svm", "mlp"])
def test_a_damaged_model_is_refused(samples, learner):
    model = train(samples[:60], names=NAMES, learner=learner, folds=0).model
    for name, array in model.arrays.items():
        if array.size > 1:
            damaged = replace(model, arrays=model.arrays | {name: array.ravel()[:-1]})
            with pytest.raises(InputError, match="model: it is damaged"):
                predict(damaged, samples)


@pytest.mark.parametrize(
    ("odd", "usual", "message"),
    [("#DIV/0!", "2.5", "'#DIV/0!' among its numbers"), ("Clay", "clay", "both 'Clay' and 'clay'")],
)
def test_a_slip_in_a_table_does_not_become_a_class(odd, usual, message):
    table = pd.DataFrame({"soil": [odd] + [usual] * 19, "label": [0, 1] * 10})
    with pytest.raises(InputError, match=f"samples: soil has {message}"):
        train(table, learner="logistic", folds=0)


def test_an_area_is_refused_for_a_table(samples):
    model = train(samples, learner="logistic", folds=0).model
    with pytest.raises(InputError, match="area: it cuts out a map"):
        predict(model, samples, area=raster([[1]]))
