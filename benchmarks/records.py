"""The default study on whole, half-erased, clustered and absent records, beside the release's."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import released
from benchmarks.cases import Case, cases
from benchmarks.timing import print_table
from overbank.api import Array
from overbank_flood import factors, study
from overbank_flood.modelling.flood_classes import CAUGHT
from overbank_flood.terrain.catalogue import INDEX_PARTS
from overbank_flood.terrain.factor_families import STREAM_AREAS

type Row = dict[str, Any]


def run(data: Path) -> None:
    every = cases(data)
    found = pd.DataFrame(row for case in every for row in trials(case))
    for record, title in {
        "erased": "Record erased on half of the land, and scored there",
        "clustered": "20 to 150 clustered points, scored on the whole extent",
        "reports": "Real reports, scored on the whole extent",
        "whole": "Whole record, scored on held-out blocks",
    }.items():
        report(title, found[found["record"] == record].drop(columns="record").dropna(axis=1))
    report("No record, with the constants refitted without each case", without_records(every))
    print_table("Torridge: the share of land above very low that changes class", changes(every[0]))


def report(title: str, trials: pd.DataFrame) -> None:
    """A row for each case. Errors are averaged geometrically, and shares arithmetically."""
    errors = [name for name in trials if "error" in name.lower()]
    trials = trials.assign(**np.log(trials[errors]))
    table = trials.groupby("Case", sort=False).mean()
    table.loc["mean"] = table.mean()
    table[errors] = np.exp(table[errors])
    table.insert(2, "Ratio", table[errors[1]] / table[errors[0]])
    forms = dict.fromkeys(table, ".1%") | dict.fromkeys(errors, ".4f") | {"Ratio": ".2f"}
    rows = table.to_dict("index").items()
    print_table(
        title,
        ({"Case": case} | {key: f"{row[key]:{forms[key]}}" for key in row} for case, row in rows),
    )


def trials(case: Case) -> Iterator[Row]:
    before = released.maps(case)
    whole = study(floods=case.floods, **case.land, draws=0).scores
    errors = {"Release's error": 1 - before["held_out_auc"], "Error": 1 - whole["auc"]}
    yield {"record": "whole", "Case": case.name} | errors
    for name, record in case.records.items():
        result = study(floods=record, **case.land, draws=0)
        kind, *details = name.split("-")
        cells = scored(case) & (case.erased(int(details[0]))[1] if kind == "erased" else True)
        flooded, classes = case.extent[cells] == 1, result.classes.to_numpy()[cells]
        row = {
            "record": kind,
            "Case": case.name,
            "Release's error": error(before[name][cells], flooded),
            "Error": error(result.susceptibility.to_numpy()[cells], flooded),
            "Release's floods very low": np.mean(before[f"{name}-classes"][cells][flooded] == 1),
        }
        row |= class_shares(classes, flooded)
        if kind != "erased":
            row["Floods very high"] = np.mean(classes[flooded] == 5)
            row["Claimed"] = result.scores["classes"][-1].get("flood_share", 1 - CAUGHT[-1])
        yield row


def without_records(every: list[Case]) -> pd.DataFrame:
    """The weights of the index's parts, and the class breaks, are chosen on the other cases."""
    rows, parts, floods = [], [], []
    for case in every:
        cells = np.random.default_rng(0).choice(np.flatnonzero(scored(case)), 300_000)
        stack = factors(**case.land, names=list(INDEX_PARTS)).factors
        parts.append(np.column_stack([each.to_numpy().flat[cells] for each in stack.values()]))
        floods.append(case.extent.flat[cells] == 1)
        rows.append(
            {
                "Case": case.name,
                "Error of flood_index_25km2": error(
                    released.maps(case)["flood_index_25km2"].flat[cells], floods[-1]
                ),
                "Error, left out": None,
                "Error, as built": error(
                    study(**case.land).susceptibility.to_numpy().flat[cells], floods[-1]
                ),
            }
        )
    choices = [
        np.append(np.power(STREAM_AREAS, tilt) / np.power(STREAM_AREAS, tilt).sum(), others)
        for tilt, *others in product((0, 0.2, 0.4), (0.25, 0.5, 1), (0.15, 0.3, 0.6))
    ]
    errors = np.array(
        [[error(x @ w, y) for x, y in zip(parts, floods, strict=True)] for w in choices]
    )
    for place, row in enumerate(rows):
        others = np.delete(np.arange(len(rows)), place)
        best = np.log(errors[:, others]).mean(axis=1).argmin()
        pooled = [np.resize(parts[each][floods[each]] @ choices[best], 10_000) for each in others]
        classes = 1 + np.searchsorted(np.quantile(pooled, 1 - CAUGHT), parts[place] @ choices[best])
        row |= {"Error, left out": errors[best, place]} | class_shares(classes, floods[place])
    return pd.DataFrame(rows)


def changes(case: Case) -> Iterator[Row]:
    inputs = {"floods": case.floods, "draws": 0} | case.land
    usual = study(**inputs).classes.to_numpy()
    cropped = case.dem.where(~np.isnan(case.extent))
    for name, change in {
        "The DEM cut to the catchment": {"dem": cropped},
        "Another seed": {"seed": 1},
    }.items():
        other = study(**inputs | change).classes.to_numpy()
        above = (np.maximum(usual, other) > 1) & (np.maximum(usual, other) <= 5)
        yield {"Change": name, "Reclassed": f"{np.mean(usual[above] != other[above]):.1%}"}


def scored(case: Case) -> Array:
    return ~np.isnan(case.extent) & ~np.isnan(released.maps(case)["erased-0"])


def error(scores: Array, flooded: Array) -> float:
    """1 - AUC. A cell that was left off the map counts as the lowest."""
    step = len(scores) // 400_000 + 1
    return float(1 - roc_auc_score(flooded[::step], np.nan_to_num(scores[::step], nan=-99)))


def class_shares(classes: Array, flooded: Array) -> Row:
    return {
        "Floods very low": np.mean(classes[flooded] == 1),
        "Floods low or less": np.mean(classes[flooded] <= 2),
        "Land low or less": np.mean(classes <= 2),
    }
