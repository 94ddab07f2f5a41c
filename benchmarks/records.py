"""The default study on whole, half-erased, clustered and absent records."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.cases import Case, cases
from benchmarks.skill import FOREST
from benchmarks.timing import print_table
from overbank.api import Array
from overbank_flood import factors, study
from overbank_flood.modelling.flood_classes import CAUGHT
from overbank_flood.terrain import floodplain, potential

type Row = dict[str, Any]

TITLES = {
    "whole": "Whole record, scored on held-out blocks",
    "erased": "Record erased on half of the land, and scored there",
    "clustered": "20 to 150 clustered points, scored on the whole extent",
    "reports": "Real reports, scored on the whole extent",
    "none": "No record",
}
# The index's three constants are chosen among these, and the built-in ones are in the middle.
RISES, SPREADS, SEA_AREAS = (1.5, 2, 2.5), (1000, 2000, 4000), (300, 1000, 3000)
CELLS = 200_000


def run(data: Path) -> None:
    every = cases(data)
    found = pd.DataFrame(row for case in every for row in trials(case))
    for record, title in TITLES.items():
        report(title, found[found["record"] == record].drop(columns="record").dropna(axis=1))
    report("No record, with the constants and breaks chosen without each case", left_out(every))


def report(title: str, trials: pd.DataFrame) -> None:
    """A row for each case. Errors are averaged geometrically, and shares arithmetically."""
    errors = [name for name in trials if "error" in name.lower()]
    trials = trials.assign(**np.log(trials[errors]))
    table = trials.groupby("Case", sort=False).mean()
    table.loc["mean"] = table.mean()
    table[errors] = np.exp(table[errors])
    forms = dict.fromkeys(table, ".1%") | dict.fromkeys(errors, ".4f")
    rows = table.to_dict("index").items()
    print_table(
        title,
        ({"Case": case} | {key: f"{row[key]:{forms[key]}}" for key in row} for case, row in rows),
    )


def trials(case: Case) -> Iterator[Row]:
    alone = study(**case.land)
    known = ~np.isnan(case.extent) & alone.susceptibility.notnull().to_numpy()

    def scored(result: Any, cells: Array) -> Row:
        flooded = case.extent[cells] == 1
        found = {"Error": error(result.susceptibility.to_numpy()[cells], flooded)}
        return {"Case": case.name} | found | class_shares(result.classes.to_numpy()[cells], flooded)

    (simple,) = factors(**case.land, names=["flood_index_25km2"]).factors.values()
    baseline = error(simple.to_numpy()[known], case.extent[known] == 1)
    yield {"record": "none", "Error of the flood index": baseline} | scored(alone, known)

    whole, papers = (
        study(floods=case.floods, **case.land, **each, draws=0) for each in ({}, FOREST)
    )
    one, other = whole.classes, study(floods=case.floods, **case.land, draws=0, seed=1).classes
    above = ((one <= 5) & (np.maximum(one, other) > 1)).to_numpy()
    yield {
        "record": "whole",
        "Case": case.name,
        "Error": 1 - whole.scores["auc"],
        "Error of terrain alone": 1 - whole.scores["baselines"]["floodplain_index"]["auc"],
        "Error of the papers' recipe": 1 - papers.scores["auc"],
        "Reclassed by another seed": (one != other).to_numpy()[above].mean(),
    }
    for name, record in case.records.items():
        kind, *details = name.split("-")
        cells = known & (case.erased(int(details[0]))[1] if kind == "erased" else True)
        yield {"record": kind} | scored(study(floods=record, **case.land, draws=0, folds=2), cells)


def left_out(every: list[Case]) -> pd.DataFrame:
    """The breaks are then at the shares `CAUGHT` of the other cases' floods."""
    choices = list(product(RISES, SPREADS, SEA_AREAS))
    indices, floods = zip(*(sampled(case, choices) for case in every), strict=True)
    errors = np.array(
        [[error(x, y) for x in each] for each, y in zip(indices, floods, strict=True)]
    )
    rows = []
    for place, case in enumerate(every):
        others = np.delete(np.arange(len(every)), place)
        best = np.log(errors[others]).mean(axis=0).argmin()
        pooled = [np.resize(indices[each][best][floods[each]], 10_000) for each in others]
        classes = 1 + np.searchsorted(np.quantile(pooled, 1 - CAUGHT), indices[place][best])
        print(f"Without {case.name}, the rise, spread and sea are {choices[best]}.")
        row = {"Case": case.name, "Error": errors[place, best]}
        rows.append(row | class_shares(classes, floods[place]))
    return pd.DataFrame(rows)


def sampled(case: Case, choices: list[tuple[float, ...]]) -> tuple[list[Array], Array]:
    """The index by each choice of constants at some cells of land, and which of them flooded."""

    def index(rise: float, spread: float, sea: float) -> Array:
        with (
            patch.multiple(potential, RISE=rise, SPREAD=spread),
            patch.multiple(floodplain, SEA_AREA=sea),
        ):
            (found,) = factors(**case.land, names=["floodplain_index"]).factors.values()
        return found.to_numpy()

    land = np.flatnonzero(~np.isnan(case.extent + index(*choices[0])))
    cells = np.random.default_rng(0).choice(land, CELLS)
    return [index(*each).flat[cells] for each in choices], case.extent.flat[cells] == 1


def error(scores: Array, flooded: Array) -> float:
    """1 - AUC."""
    step = len(scores) // (2 * CELLS) + 1
    return float(1 - roc_auc_score(flooded[::step], scores[::step]))


def class_shares(classes: Array, flooded: Array) -> Row:
    return {
        "Floods very low": np.mean(classes[flooded] == 1),
        "Floods low or less": np.mean(classes[flooded] <= 2),
        "Floods high or more": np.mean(classes[flooded] >= 4),
        "Land low or less": np.mean(classes <= 2),
    }
