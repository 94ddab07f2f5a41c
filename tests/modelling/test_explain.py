import json

import numpy as np
import pandas as pd
import pytest
import shap
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from xgboost import XGBClassifier

from overbank import formats
from overbank.api import InputError
from overbank.core.types import EXPLANATION
from overbank.engine.registry import installed
from overbank_flood import explain, predict, train
from overbank_flood.modelling.explanation import ShapResult
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.learners import xgboost
from tests.modelling.test_learners import FEW, NAMES, QUICK, SEEDED, fitted, scores
from tests.support import stack


def values(model, table):
    """Without the plots, which take most of the time."""
    return ShapResult.of(FittedModel.open(model, installed()), table, None, 0).for_shap()


@pytest.mark.parametrize("target", ["label", "depth"])
@pytest.mark.parametrize("learner", [name for name in installed().learners if name != "logistic"])
def test_every_learners_values_add_up_in_the_unit_stated(samples, learner, target):
    # A bearing, a category and enough noise that not every coalition can be tried.
    noise = np.random.default_rng(0).uniform(0, 360, (len(samples), 3))
    wide = samples.assign(aspect=noise[:, 0], e=noise[:, 1], f=noise[:, 2])
    wide["soil"] = np.where(wide["b"] > 0, "clay", "sand")
    names = [*NAMES, "aspect", "e", "f", "soil"]
    inputs = {"learner": learner, "parameters": QUICK.get(learner), "target": target, "folds": 0}
    model = train(wide[:300], names=names, **inputs).model
    found = values(model, wide[300:330])
    total = found.base_values + found.values.sum(axis=1)
    total = expit(total) if found.output_names == "log-odds" else total
    assert found.output_names in (("log-odds", "index") if target == "label" else ("depth",))
    assert found.feature_names == sorted(names)
    np.testing.assert_allclose(total, scores(model, wide[300:330]), atol=2e-5)
    assert np.abs(found.values).mean(axis=0).argmax() == 0


@pytest.mark.parametrize(
    ("learner", "estimator"),
    [
        ("random-forest", RandomForestClassifier(**SEEDED)),
        ("gbdt", GradientBoostingClassifier(**SEEDED)),
        ("xgboost", XGBClassifier(**xgboost.DEFAULTS | SEEDED)),
    ],
)
def test_trees_values_match_shaps(samples, learner, estimator):
    features = samples[NAMES].to_numpy()
    theirs = shap.TreeExplainer(estimator.fit(features, samples["label"]))(features)
    theirs = theirs[..., 1] if theirs.values.ndim == 3 else theirs
    ours = values(fitted(samples, learner, "label", FEW), samples)
    np.testing.assert_allclose(ours.values, theirs.values, atol=2e-6)
    np.testing.assert_allclose(ours.base_values, np.ravel(theirs.base_values), atol=2e-6)


@pytest.mark.parametrize("learner", ["lasso", "lssvm", "adaboost", "stacking"])
def test_other_values_match_shaps_exact_explainer(samples, learner):
    model = fitted(samples, learner, "depth")
    background = model.arrays["overbank/samples"][: None if learner == "lasso" else 32]
    masker = shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.ExactExplainer(
        lambda rows: scores(model, pd.DataFrame(rows, columns=NAMES)), masker
    )
    theirs = explainer(samples[NAMES][:5].to_numpy(), silent=True)
    np.testing.assert_allclose(values(model, samples[:5]).values, theirs.values, atol=1e-4)


def test_sampling_is_exact_for_factors_that_interact_in_twos():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(200, 8)), columns=[*"abcdefgh"])
    table["depth"] = table["a"] * table["b"] + table["c"]
    inputs = {"learner": "lssvm", "parameters": {"kernel": "poly", "degree": 2, "C": 1e6}}
    model = train(table, target="depth", folds=0, **inputs).model
    a, b, c = model.arrays["overbank/samples"][:32, :3].T
    row = table.iloc[0]
    expected = [np.mean((row.a - a) * (row.b + b)) / 2, np.mean((row.b - b) * (row.a + a)) / 2]
    expected += [row.c - c.mean(), 0, 0, 0, 0, 0]
    np.testing.assert_allclose(values(model, table[:1]).values[0], expected, atol=1e-3)


def test_explain_gives_an_explanation_plots_and_maps(samples, tmp_path):
    model = fitted(samples, "logistic", "label")
    layers = stack(**{name: samples[name].to_numpy().reshape(20, 25) for name in NAMES})
    result = explain(model, samples, factors=layers, row=7, max_samples=50)
    assert isinstance(result.values, shap.Explanation)
    assert result.values[:, "a"].values.shape == (50,)
    assert result.plots.count('alt="Map:') == 1 + len(NAMES)
    assert "One sample: row 7" in result.plots

    prediction = predict(model, layers).prediction
    total = result.contributions.to_dataarray().sum("variable") + result.values.base_values[0]
    np.testing.assert_allclose(expit(total), prediction, atol=1e-6)
    largest = abs(result.contributions.to_dataarray()).argmax("variable")
    np.testing.assert_array_equal(result.leading, largest + 1)
    assert json.loads(result.leading.attrs["labels"])["1"] == "a"
    first = result.importance.iloc[0]
    expected = np.corrcoef(samples["a"], prediction.values.ravel())[0, 1]
    assert (first["factor"], first["correlation"]) == ("a", pytest.approx(expected, abs=1e-6))

    formats.write(result.values, EXPLANATION, tmp_path / "values.csv")
    again = formats.read(formats.Source(tmp_path / "values.csv"), [EXPLANATION])
    np.testing.assert_allclose(again.values, result.values.values)
    with pytest.raises(InputError, match="samples: give samples or factors"):
        explain(model)


def test_a_columns_name_stays_text_in_the_plots(samples):
    renamed = samples.drop(columns="depth").rename(columns={"a": "a $x^$ <b>"})
    page = explain(train(renamed, learner="logistic", folds=0).model, renamed).plots
    assert "a $x^$ &lt;b&gt;" in page


def test_a_large_map_is_explained_on_a_coarser_grid(samples, caplog):
    layers = stack(**{name: samples[name].to_numpy().reshape(20, 25) for name in NAMES})
    leading = explain(fitted(samples, "gbdt", "label"), factors=layers, max_cells=60).leading
    assert (leading.shape, leading.rio.resolution()) == ((7, 8), (90, -90))
    assert "one cell in 3 each way" in caplog.text
