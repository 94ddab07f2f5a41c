"""Mapping, explaining and classing beside the fastest peers, on a real record.

Overbank is timed through its public functions, from layers in memory, with all that they add:
encoding, applicability, plots. A peer is handed the finished matrix.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ckwrap
import daal4py
import numpy as np
import pandas as pd
import shap
import sklearnex.ensemble
import sklearnex.neighbors
import sklearnex.svm
import treelite
from sklearn import ensemble, neighbors, svm
from sklearn.preprocessing import StandardScaler
from woodelf import WoodelfExplainer
from xgboost import XGBClassifier

from benchmarks.grids import in_metres
from benchmarks.timing import print_table, race
from overbank.api import Array, Features, Model, Stack
from overbank_flood import classify, explain, factors, predict, sample, train
from overbank_flood.modelling.learners import xgboost
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.sampling.labels import mapped_cells
from overbank_flood.sampling.pool import table_at
from overbank_flood.studies.nhand_experiment import FACTORS
from overbank_flood.terrain.catalogue import DEFAULT_NAMES

FLOODS = 2350
DEEP_BOOSTING = {"n_estimators": 300, "max_depth": 6, "learning_rate": 0.05}

type Row = dict[str, object]


@dataclass
class Case:
    stack: Stack
    samples: Features
    cells: pd.DataFrame
    training: Array
    matrix: Array

    @classmethod
    def of(cls, folder: Path, names: Sequence[str]) -> "Case":
        stack = factors(folder / "dem.tif", names=names).factors
        inputs = {"surveyed": folder / "area.gpkg", "ratio": 1, "max_floods": FLOODS}
        samples = sample(stack, folder / "floods.gpkg", **inputs).samples
        cells = table_at(stack, np.flatnonzero(mapped_cells(stack)))
        encoder = Encoder.learn(samples, names, {})
        matrices = (encoder.encode_table("", each)[0] for each in (samples, cells))
        return cls(stack, samples, cells, *map(np.ascontiguousarray, matrices))

    def ours(self, learner: str, **parameters: Any) -> Model:
        return train(self.samples, learner=learner, parameters=parameters, folds=0).model

    def fit(self, estimator: Any, scaler: Callable[[Array], Array] = np.asarray) -> Any:
        return estimator.fit(scaler(self.training), self.samples["label"].to_numpy())


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    cases = {len(names): Case.of(data / "essex", names) for names in (FACTORS, DEFAULT_NAMES)}
    for title, rows in (
        ("predict, thousands of cells a second", mapping),
        ("explain, rows a second", explaining),
    ):
        print_table(
            title, ({"Factors": width} | row for width in cases for row in rows(cases[width]))
        )
    print_table("classify, natural breaks", [natural_breaks(cases[len(DEFAULT_NAMES)])])


def mapping(case: Case) -> Iterator[Row]:
    scale = StandardScaler().fit(case.training.astype(float)).transform

    def chance(model: Any) -> Callable[[Array], Array]:
        return lambda matrix: model.predict_proba(matrix)[:, 1]

    def in_onedal(model: Any) -> Callable[[Array], Array]:
        return chance(daal4py.mb.convert_model(model))

    forest = case.fit(ensemble.RandomForestClassifier(200, random_state=0, n_jobs=-1))
    quick = case.fit(sklearnex.ensemble.RandomForestClassifier(200, random_state=0))
    yield rates(case, "random forest", case.ours("random-forest"), chance(forest), chance(quick))

    booster = case.fit(XGBClassifier(**xgboost.DEFAULTS | DEEP_BOOSTING, random_state=0))
    model = case.ours("xgboost", **DEEP_BOOSTING)
    yield rates(case, "XGBoost", model, chance(booster.set_params(n_jobs=-1)), in_onedal(booster))

    gbdt = case.fit(ensemble.GradientBoostingClassifier(random_state=0))
    quick = in_onedal(treelite.sklearn.import_model(gbdt))
    yield rates(case, "GBDT", case.ours("gbdt"), chance(gbdt), quick)

    ada = case.fit(ensemble.AdaBoostClassifier(n_estimators=100, random_state=0))
    yield rates(case, "AdaBoost", case.ours("adaboost"), chance(ada), None)

    # As regressors, whose output is the machine's own: a classifier's goes through Platt scaling.
    inputs = {
        "task": "regression",
        "parameters": {"max_samples": 2 * FLOODS, "tol": 1e-6},
        "folds": 0,
    }
    model = train(case.samples, learner="svm", **inputs).model
    machines = (case.fit(each, scale).predict for each in (svm.SVR(tol=1e-6), sklearnex.svm.SVR()))
    yield rates(case, "SVM", model, *machines, scale=scale, tolerance=1e-4, slower=10)

    libraries = neighbors, sklearnex.neighbors
    nearest = (
        case.fit(each.KNeighborsClassifier(15, weights="distance", n_jobs=-1), scale)
        for each in libraries
    )
    yield rates(case, "KNN", case.ours("knn"), *map(chance, nearest), scale=scale, tolerance=1e-4)


def rates(
    case: Case,
    name: str,
    model: Model,
    library: Callable[[Array], Array],
    onedal: Callable[[Array], Array] | None,
    scale: Callable[[Array], Array] = np.asarray,
    tolerance: float = 1e-6,
    slower: int = 1,
) -> Row:
    """The peers get part of the grid, so that a run takes minutes and not hours."""
    middle = len(case.matrix) // 2
    part = slice(middle, middle + 200_000)
    matrix = (
        scale(case.matrix[part].astype(float)) if scale is not np.asarray else case.matrix[part]
    )
    few, single = matrix[: len(matrix) // slower // 2], matrix.astype(np.float32)
    contenders = {"Overbank": lambda: predict(model, case.stack), "Library": lambda: library(few)}
    laps = race(contenders | ({"oneDAL": lambda: onedal(single)} if onedal else {}))
    ours = laps["Overbank"].answer.prediction.to_numpy().ravel()[case.cells.index[part]]
    gap = np.abs(ours[: len(few)] - laps["Library"].answer).max()
    if gap > tolerance:
        raise SystemExit(f"{name} differs from its library by {gap}.")
    counts = {"Overbank": len(case.matrix), "Library": len(few), "oneDAL": len(matrix)}
    speeds = {each: counts[each] / lap.seconds / 1000 for each, lap in laps.items()}
    return {"Model": name} | ratios(speeds, ("Library", "oneDAL")) | {"Largest gap": f"{gap:.0e}"}


def explaining(case: Case) -> Iterator[Row]:
    forest = case.fit(ensemble.RandomForestClassifier(200, random_state=0))
    yield shap_rates(case, "random forest", case.ours("random-forest"), forest, 10_000)
    booster = case.fit(XGBClassifier(**xgboost.DEFAULTS | DEEP_BOOSTING, random_state=0))
    yield shap_rates(
        case,
        "XGBoost",
        case.ours("xgboost", **DEEP_BOOSTING),
        booster.set_params(n_jobs=-1),
        200_000,
    )


def shap_rates(case: Case, name: str, model: Model, theirs: Any, count: int) -> Row:
    explain(model, case.samples[:50])  # so that nobody's compiling is timed
    rows = np.linspace(0, len(case.matrix) - 1, count).astype(int)
    table, matrix = case.cells.iloc[rows], case.matrix[rows]
    few = matrix[: count // 400]
    laps = race(
        {
            "Overbank": lambda: explain(model, table, max_samples=count).values.values,
            "shap": lambda: shap.TreeExplainer(theirs).shap_values(few, check_additivity=False),
            "woodelf": lambda: woodelf_values(theirs, matrix),
        },
        rounds=1,
    )
    owners = Encoder.model_validate(model.metadata["encoder"]).owners
    expected = np.atleast_3d(laps["shap"].answer)[..., -1] @ np.eye(owners.max() + 1)[owners]
    gap = np.abs(laps["Overbank"].answer[: len(few)] - expected).max()
    if gap > 1e-5:
        raise SystemExit(f"{name}'s values differ from shap's by {gap}.")
    speeds = {each: len(lap.answer) / lap.seconds for each, lap in laps.items()}
    return (
        {"Model": name, "Rows": f"{count:,}"}
        | ratios(speeds, ("shap", "woodelf"))
        | {"Largest gap": f"{gap:.0e}"}
    )


def woodelf_values(model: Any, matrix: Array) -> Array:
    table = pd.DataFrame(matrix).add_prefix("f")
    return WoodelfExplainer(model).shap_values(table, verbose=False)


def natural_breaks(case: Case) -> Row:
    """The map, repeated to the 31 M cells of the Zijiang basin, with ties broken by noise."""
    scores = predict(case.ours("xgboost"), case.stack).prediction.to_numpy()
    values = np.resize(scores[~np.isnan(scores)], (5568, 5568))
    values *= np.random.default_rng(0).uniform(0.99, 1, values.shape).astype(np.float32)
    raster = in_metres(values)
    classify(raster[:10, :10])
    laps = race(
        {
            "Overbank": lambda: classify(raster).classes.to_numpy().ravel(),
            "ckwrap": lambda: ckwrap.ckmeans(values.ravel().astype(float), 5).labels + 1,
        },
        rounds=1,
    )
    ours, theirs = laps.values()
    if (same := np.mean(ours.answer == theirs.answer)) < 0.9999:
        raise SystemExit(f"Only {same:.4%} of the cells are in ckwrap's class.")
    times = {name: f"{lap.seconds:.2f} s" for name, lap in laps.items()}
    return times | {"Ratio": f"{theirs.seconds / ours.seconds:.0f}x", "Same class": f"{same:.4%}"}


def ratios(speeds: Mapping[str, float], peers: Sequence[str]) -> Row:
    ours = speeds["Overbank"]
    return {"Overbank": f"{ours:,.0f}"} | {
        peer: f"{speeds[peer]:,.0f} ({ours / speeds[peer]:.1f}x)" if peer in speeds else ""
        for peer in peers
    }
