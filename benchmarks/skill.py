"""How good the maps are, on four real records: the same folds and untouched cells throughout."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from overbank.api import Stack
from overbank_flood import compare, factors
from overbank_flood.studies.recipes import RECIPES
from overbank_flood.studies.zhengzhou import FACTORS
from overbank_flood.terrain.catalogue import DEFAULT_NAMES

PAPERS = [*FACTORS, "curvature", "drainage_density"]
FOREST = {"learner": "random-forest", "ratio": 1, "max_floods": 2000}
SEEDS = (0, 1, 2)

type Case = tuple[Stack, dict[str, Any]]


def run(data: Path) -> None:
    cases = {name: case(data, name) for name in ("torridge", "tyne", "essex", "calgary")}
    cases["calgary, no water given"] = case(data, "calgary", water=False)
    print_table("AUC / average precision, the mean of three seeds", skill(cases))
    del cases["calgary, no water given"]
    rows = ({"Case": name} | samplers(*each) for name, each in cases.items())
    print_table("A random forest's AUC on each sampler's own test / on untouched cells", rows)


def case(data: Path, name: str, water: bool = True) -> Case:
    """The factors and the record, as a study would have them."""
    folder, names = data / name, list(dict.fromkeys([*DEFAULT_NAMES, *PAPERS, "open_water"]))
    if name == "calgary":
        floods, given = folder / "floods.tif", {"water": folder / "water.tif"} if water else {}
    else:
        floods, given = folder / "floods.gpkg", {"area": folder / "area.gpkg"}
    stack = factors(folder / "dem.tif", names=names, **given).factors
    wet = stack["open_water"] if (stack["open_water"] == 1).any() else None
    return stack, {"floods": floods, "water": wet}


def skill(cases: dict[str, Case]) -> Iterator[dict[str, object]]:
    ratios = []
    for name, (stack, record) in cases.items():
        papers = mean_scores(stack[PAPERS], record | FOREST)
        default = mean_scores(stack[list(DEFAULT_NAMES)], record)
        ratios.append((1 - default["auc"]) / (1 - papers["auc"]))
        yield {
            "Case": name,
            "Papers' recipe": pair(papers["auc"], papers["average_precision"]),
            "Default": pair(default["auc"], default["average_precision"]),
            "Ratio of errors": f"{ratios[-1]:.2f}",
        }
    mean = f"{np.exp(np.log(ratios[:4]).mean()):.2f}"
    yield {
        "Case": "geometric mean of the first four",
        "Papers' recipe": "",
        "Default": "",
        "Ratio of errors": mean,
    }


def mean_scores(stack: Stack, inputs: dict[str, Any]) -> pd.Series:
    """`compare` gives the headline scores of `cross_validate`, without the others."""
    learners = [inputs.get("learner", RECIPES["default"].learner)]
    inputs = {name: value for name, value in inputs.items() if name != "learner"}
    tables = (compare(stack, learners=learners, seed=seed, **inputs).table for seed in SEEDS)
    return pd.concat(tables)[["auc", "average_precision"]].mean()


def samplers(stack: Stack, record: dict[str, Any]) -> dict[str, object]:
    names = ["random", *RECIPES["zijiang"].samplers]
    forest = {"random-forest": {"parameters": {"n_estimators": 100}}}
    table = compare(
        stack[PAPERS], variants=forest, samplers=names, ratio=1, max_floods=2000, **record
    ).table
    table = table.set_index("sampler")
    return {
        name: f"{table['auc_own_samples'][name]:.3f} / {table['auc'][name]:.3f}" for name in names
    }


def pair(auc: float, precision: float) -> str:
    return f"{auc:.3f} / {precision:.2f}"
