"""Scores of estimated peaks, on storms and gauges that the model never saw."""

from collections.abc import Callable, Collection
from itertools import product

import numpy as np
import pandas as pd

from overbank.api import Array, Document, Features, InputError, Note, Table
from overbank_flood.compute import in_parallel
from overbank_flood.events.levels import Interval, Levels, estimates
from overbank_flood.modelling import folds, metrics
from overbank_flood.modelling.fitting import Method

SCHEMES = {"storms": ("event",), "gauges": ("gauge",), "both": ("event", "gauge")}


def level_metrics(estimated: Array, observed: Array) -> Document:
    """F_Q is the estimate over the observation, and so is taken only where that is positive."""
    found = metrics.errors(estimated, observed)
    ratios = estimated[observed > 0] / observed[observed > 0]
    return {
        "r2": found["r2"],
        "mae": found["mae"],
        "mdae": float(np.median(np.abs(estimated - observed))),
        "nrmse": float(found["rmse"] / observed.mean()) if observed.mean() > 0 else None,
        "fq_median": float(np.median(ratios)) if len(ratios) else None,
        "fq_within_10": float(np.mean(np.abs(ratios - 1) <= 0.1)) if len(ratios) else None,
    }


def score(found: Table) -> Document:
    """Of the rise, which is the honest measure, and of the peak, which is the paper's."""
    rise, peak = found["rise"].to_numpy(), found["peak"].to_numpy()

    def both(estimated: Array) -> Document:
        return {
            "rise": level_metrics(estimated, rise),
            "peak": level_metrics(peak - rise + estimated, peak),
        }

    return both(found["estimated_rise"].to_numpy()) | {
        "baseline": both(found["baseline_rise"].to_numpy()),
        "coverage": float(found["peak"].between(found["peak_low"], found["peak_high"]).mean()),
        "interval_width": float((found["peak_high"] - found["peak_low"]).mean()),
        "peaks": len(found),
    }


def by_storm(found: Table, trained: Collection[str], note: Note) -> Table:
    rows = [
        {"event": event, "trained_on": event in trained, **score(part)}
        for event, part in found.dropna(subset="peak").groupby("event")
    ]
    if seen := [row["event"] for row in rows if row["trained_on"]]:
        note(f"The model was trained on {', '.join(seen)}, so its scores there flatter it.")
    return pd.json_normalize(rows, sep="_")


def hold_out(
    table: Features, method: Method, select: bool, count: int, progress: Callable[[float], None]
) -> dict[str, Features]:
    """For each scheme, its rows' estimates by a model that saw nothing of their storm or gauge.

    With both held out, each fold of storms meets one fold of gauges, so only some rows are scored.
    """
    generator = np.random.default_rng(method.seed)
    fold_of = {key: _deal(table[key], count, generator) for key in ("event", "gauge")}
    schemes = {
        name: keys for name, keys in SCHEMES.items() if all(fold_of[key].any() for key in keys)
    }
    if not schemes:
        raise InputError("peaks", "it needs at least two events or two gauges")
    tasks = list(product(schemes, range(count)))
    started = iter(range(len(tasks)))

    def estimate(task: tuple[str, int]) -> Table:
        progress(next(started) / len(tasks))
        held = np.array([fold_of[key] == task[1] for key in schemes[task[0]]])
        unseen = table[held.all(axis=0)]
        if unseen.empty or held.any(axis=0).all():
            return pd.DataFrame()
        levels, _ = Levels.fit(table[~held.any(axis=0)], method, select)
        found = {"rise": levels.rise(unseen), "baseline": levels.history.baseline(unseen)}
        return pd.DataFrame(found | {"scheme": task[0], "fold": task[1]}, unseen.index)

    results = pd.concat(in_parallel(estimate, tasks))
    return {
        name: _with_intervals(table.loc[part.index], part)
        for name, part in results.groupby("scheme", sort=False)
    }


def _with_intervals(table: Features, results: Table) -> Features:
    """Each fold's interval comes from the other folds' errors, so its coverage is a true test."""
    rise, observed, ends = (
        results["rise"].to_numpy(),
        table["rise"].to_numpy(),
        np.zeros((2, len(table))),
    )
    for fold in results["fold"].unique():
        own = (results["fold"] == fold).to_numpy()
        if not own.all():
            ends[:, own] = Interval.of(rise[~own], observed[~own]).around(rise[own])
    return estimates(table, rise, results["baseline"].to_numpy(), ends[0], ends[1]).sort_index()


def _deal(names: pd.Series, count: int, generator: np.random.Generator) -> Array:
    groups, distinct = pd.factorize(names, sort=True)
    if len(distinct) < 2:
        return np.zeros(len(names), int)
    return np.asarray(folds.block_folds(groups, None, count, generator)[groups])
