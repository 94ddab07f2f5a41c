import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from overbank_flood import screen


@pytest.fixture
def table():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(2000, 4)).astype("f4"), columns=[*"abc", "noise"])
    table["twin"] = -table["a"] + generator.normal(0, 0.5, 2000)
    table["level"] = 3.0
    table["depth"] = 3 * table["a"] + table["b"] + 2 * table["b"] * table["c"]
    table["depth"] += generator.normal(size=2000)
    return table


def test_correlation_vif_and_pca_match_the_libraries(table):
    found = screen(table, target="depth")
    varying = table.drop(columns=["level", "depth"])
    np.testing.assert_allclose(found.correlation.set_index("factor"), varying.corr(), atol=1e-6)
    vif = found.vif.set_index("factor")
    for name in varying:
        others = varying.drop(columns=name).astype(float)
        tolerance = 1 - LinearRegression().fit(others, varying[name]).score(others, varying[name])
        assert vif.loc[name, ["tolerance", "vif"]].tolist() == pytest.approx(
            [tolerance, 1 / tolerance], rel=1e-5
        )
    assert vif["dropped"][["twin", "level"]].tolist() == ["correlated with a", "constant"]

    kept = varying.drop(columns="twin").astype(float)
    pca = PCA(0.9).fit(scale(kept))
    expected = pca.explained_variance_ratio_ @ np.abs(pca.components_)
    np.testing.assert_allclose(found.pca.set_index("factor")["score"][kept.columns], expected, 1e-4)


def test_forward_selection_finds_the_interaction_with_the_textbook_aic(table):
    found = screen(table, target="depth")
    terms = [{step.factor, step.times} & set(table) for step in found.aic.itertuples()]
    assert terms[:4] == [set(), {"a"}, {"b"}, {"b", "c"}]
    assert {"a", "b", "c"} <= set(found.selected)
    line = LinearRegression().fit(table[["a"]], table["depth"]).predict(table[["a"]])
    deviance = 2000 * (np.log(2 * np.pi * np.mean((table["depth"] - line) ** 2)) + 1)
    assert found.aic["aic"][1] == pytest.approx(deviance + 4, abs=0.01)
    assert screen(table, target="depth", interactions=False).aic["times"].isna().all()


def test_a_class_is_selected_for_by_logistic_regression(table):
    table["label"] = (table.pop("depth") > 0).astype(int)
    first = screen(table).aic.iloc[1]
    column = table[[first["factor"]]].astype(float)
    fit = LogisticRegression(alpha=0, tol=1e-10).fit(column, table["label"])
    deviance = 2 * log_loss(table["label"], fit.predict_proba(column), normalize=False)
    assert first["aic"] == pytest.approx(deviance + 4, abs=0.01)


def test_a_sum_of_others_goes_by_its_vif_and_text_is_screened_too(table):
    table["total"] = table["a"] + table["b"] + table["c"]
    table["soil"] = np.where(
        table["noise"] > 0, "clay", np.where(table["noise"] > -1, "peat", "sand")
    )
    reasons = screen(table, target="depth").vif["dropped"].dropna()
    assert reasons.str.startswith("VIF").sum() == 1
    assert reasons.isin(["correlated with noise", "correlated with soil"]).sum() == 1
