"""The experiment of "A Comparison of Machine Learning Models for Predicting Flood Susceptibility
Based on the Enhanced NHAND ModelSpec", and its tables and figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from overbank.api import Context, InputError, Raster, Stack, Table
from overbank_flood.modelling import plots
from overbank_flood.modelling.explanation import ShapResult
from overbank_flood.modelling.split import Split
from overbank_flood.pages import Section, maps
from overbank_flood.sampling import screening
from overbank_flood.sampling.columns import Samples
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.sampling.pool import table_at
from overbank_flood.studies import charts
from overbank_flood.validation.comparison import Comparison, specs_of
from overbank_flood.validation.inputs import Variant

FACTORS = (
    *("elevation", "slope", "aspect", "plan_curvature", "profile_curvature", "sti"),
    *("spi", "twi", "river_distance", "river_direction", "tpi", "tri"),
)
GROUPS = {1: FACTORS, 2: FACTORS[1:]}
FEWEST_CELLS = 50


def presets(group: int, max_trees: int) -> dict[str, dict[str, Any]]:
    """The paper's Tables 4 and 5."""

    def forest(trees: int, depth: int, leaf: int) -> dict[str, Any]:
        return {"n_estimators": min(trees, max_trees), "max_depth": depth, "min_samples_leaf": leaf}

    def boosted(trees: int, rate: float, depth: int) -> dict[str, Any]:
        shares = {"subsample": 0.8, "colsample_bytree": 1.0}
        return {"n_estimators": trees, "learning_rate": rate, "max_depth": depth} | shares

    def stack(members: dict[str, Any], alpha: float) -> dict[str, Any]:
        return {"estimators": members, "final_estimator": {"lasso": {"alpha": alpha}}, "cv": 3}

    if group == 1:
        members = {
            "svm": {"C": 1, "gamma": 0.089},
            "knn": {"n_neighbors": 11},
            "lasso": {"alpha": 0.1},
        }
        trees = {"random-forest": forest(1900, 16, 2), "xgboost": boosted(80, 0.14, 6)}
        return {
            "svm": {"C": 700, "gamma": 0.012},
            "knn": {"n_neighbors": 5},
            "lasso": {"alpha": 0.004},
            "random-forest": forest(1000, 16, 3),
            "xgboost": boosted(130, 0.08, 7),
            "stacking": stack(members | trees, 0.01),
        }
    trees = {"random-forest": forest(700, 12, 1), "xgboost": boosted(190, 0.08, 4)}
    return {
        "svm": {"C": 900, "gamma": 0.034},
        "knn": {"n_neighbors": 23},
        "lasso": {"alpha": 0.003},
        "random-forest": forest(1000, 18, 1),
        "xgboost": boosted(140, 0.05, 13),
        "stacking": stack({"knn": {"n_neighbors": 17}} | trees, 0.1),
    }


def draw_cells(stack: Stack, heights: Raster, count: int, seed: int) -> Samples:
    """Land only: on water the answer is 0 by definition."""
    land = np.flatnonzero(~np.isnan(heights.to_numpy()) & (stack["open_water"].to_numpy() == 0))
    if len(land) < FEWEST_CELLS:
        raise InputError("water", f"only {len(land)} cells of land drain to it")
    cells = np.sort(np.random.default_rng(seed).choice(land, min(count, len(land)), replace=False))
    table = table_at(stack[list(FACTORS)].assign(nhand=heights.variable), cells)
    if table["nhand"].nunique() < 2:
        raise InputError(
            "dem", "all its land is level with the water, so there is nothing to learn"
        )
    return Samples(table, list(FACTORS), "nhand", "regression")


def compare_groups(
    samples: Samples,
    search: Any,
    max_trees: int,
    folds: int,
    block_size: float | None,
    seed: int,
    context: Context,
) -> dict[int, Comparison]:
    def variant(learner: str, parameters: dict[str, Any]) -> Variant:
        space = context.learners[learner].space
        if search == "none" or not space:
            return Variant(parameters=parameters)
        fixed = {name: value for name, value in parameters.items() if name not in space}
        return Variant(parameters=fixed, search=search)

    def compare(group: int) -> Comparison:
        variants = {name: variant(name, each) for name, each in presets(group, max_trees).items()}
        return Comparison.of(
            {"as given": split},
            specs_of(variants, replace(samples, names=list(GROUPS[group])), seed, context),
            lambda done: context.progress(
                0.15 + 0.375 * (group - 1 + done), "Comparing regressors"
            ),
        )

    split = Split.of_samples(samples, folds, block_size, seed)
    return {group: compare(group) for group in GROUPS}


def sections(
    rivals: Mapping[str, Raster],
    flow_change: Table,
    samples: Samples,
    groups: Mapping[int, Comparison],
    seed: int,
) -> list[Section]:
    top = float(np.nanpercentile(samples.values, 90))
    changes = flow_change.set_axis(
        ["Drop, m", "Cells changed", "Share, %", "Above the smallest drop, %"], axis=1
    )
    encoder = Encoder.learn(samples.table, [*FACTORS, "nhand"], {})
    blocks = screening.blocks_of(encoder, encoder.encode_table("dem", samples.table)[0])
    boosted = next(entry.holdout for entry in groups[2].entries if entry.learner == "xgboost")
    account = ShapResult.of(boosted.fitted, boosted.samples, None, seed)
    return [
        Section(
            "The map",
            [
                "Metres above the water that each place drains to. Low, dark land is most at risk. "
                "This comes from the terrain alone: it gives no depth and no return period. Blank "
                "land drains off the DEM before it meets any water.",
                maps.small_maps(rivals, cmap="YlGnBu_r", vmin=0, vmax=top),
                "How many flow directions change when the water is lowered:",
                changes,
            ],
        ),
        Section("The factors", [charts.correlations(screening.correlations(blocks).reset_index())]),
        Section(
            "Learning NHAND",
            [
                f"Six regressors learn NHAND from {len(samples.table):,} cells. The target comes "
                "from the DEM, so these scores say nothing about real floods. The honest scores "
                "are on blocks of land held out; the test scores are the paper's kind, on 30% of "
                "the cells at random. R² is negative for a model that does worse than the mean.",
                "Group 1, with elevation:",
                _scores(groups[1]),
                "Group 2, without elevation:",
                _scores(groups[2]),
                "Group 1's estimates on the test cells:",
                charts.estimates(
                    {each.learner: each.holdout.tests for each in groups[1].entries}, "m"
                ),
                charts.stability(
                    {f"Group {group}": found.folds() for group, found in groups.items()}
                ),
            ],
        ),
        *plots.sections(account, account.importance(boosted.samples), None, None),
    ]


def _scores(comparison: Comparison) -> Table:
    columns = {"learner": "Model", "r2": "Honest R²", "rmse": "Honest RMSE", "fold_sd": "SD of R²"}
    for suffix, part in (("own_samples", "Test"), ("in_training", "Training")):
        columns |= {
            f"{key}_{suffix}": f"{part} {name}"
            for key, name in (("r2", "R²"), ("mse", "MSE"), ("rmse", "RMSE"))
        }
    columns["training_seconds"] = "Seconds"
    return comparison.table()[list(columns)].rename(columns=columns)
