"""The gauge study's report, after "Transferability of machine-learning-based modeling frameworks
across flood events for hindcasting maximum river water depths in coastal watersheds"."""

from collections.abc import Iterator, Mapping

import pandas as pd

from overbank.api import Document, Features, Page, Table
from overbank_flood.events.levels import COVERAGE
from overbank_flood.modelling import plots
from overbank_flood.modelling.explanation import ShapResult
from overbank_flood.pages import Section, render
from overbank_flood.sampling.processes import Screened
from overbank_flood.studies import charts

HELD_OUT = {"storms": "new storms", "gauges": "new gauges", "both": "new storms at new gauges"}
METRICS = {
    "r2": "R²",
    "mae": "MAE, m",
    "mdae": "MDAE, m",
    "nrmse": "NRMSE",
    "fq_median": "Median F_Q",
}
METRICS["fq_within_10"] = "F_Q of 90 to 110%"
RISE = "The scores are of the rise above the level before the storm."
NO_RISE = "No level before the storm was given, so the rise is the peak itself."


def gauge_report(
    title: str,
    scores: Document,
    held: Mapping[str, Features],
    storms: Table,
    screened: Screened | None,
    effects: ShapResult,
    importance: Table,
) -> Page:
    sections = [
        *_trust(scores, held, "before" in next(iter(held.values()))),
        _storms(storms),
        *([_selection(screened)] if screened else []),
        *plots.sections(effects, importance, None, None),
        *([Section("Notes on the data", scores["notes"])] if scores["notes"] else []),
    ]
    return render("document.html", title=title, sections=sections)


def _trust(scores: Document, held: Mapping[str, Features], has_before: bool) -> Iterator[Section]:
    def table(quantity: str) -> Table:
        return pd.DataFrame(
            {"Held out": HELD_OUT[name], "Model": model}
            | {METRICS[key]: value for key, value in each[quantity].items()}
            for name in held
            for model, each in (
                ("this model", scores[name]),
                ("baseline", scores[name]["baseline"]),
            )
        )

    beaten = [
        HELD_OUT[name]
        for name in held
        if (scores[name]["rise"]["r2"] or 0) <= (scores[name]["baseline"]["rise"]["r2"] or 0)
    ]
    intervals = [
        (
            HELD_OUT[name],
            scores[name]["peaks"],
            scores[name]["coverage"],
            scores[name]["interval_width"],
        )
        for name in held
    ]
    yield Section(
        "How far to trust it",
        [
            f"{RISE if has_before else NO_RISE} The baseline is the gauge's usual rise.",
            *(
                [f"On {' and on '.join(beaten)}, this model's R² is no better than the baseline's."]
                if beaten
                else []
            ),
            table("rise"),
            charts.estimates(
                {
                    HELD_OUT[name]: (found["rise"], found["estimated_rise"])
                    for name, found in held.items()
                },
                "m",
            ),
            f"How often the {COVERAGE:.0%} interval held the peak:",
            pd.DataFrame(intervals, columns=["Held out", "Peaks", "Coverage", "Mean width, m"]),
        ],
    )
    if has_before:
        text = "A peak is mostly its gauge's datum, so these are high for the baseline too."
        yield Section("The paper's kind of score: the peak itself", [text, table("peak")])


def _storms(storms: Table) -> Section:
    columns = {
        "event": "Storm",
        "peaks": "Peaks",
        "rise_r2": "R²",
        "baseline_rise_r2": "Baseline's R²",
    }
    columns |= {
        "rise_mae": "MAE, m",
        "baseline_rise_mae": "Baseline's MAE, m",
        "coverage": "Coverage",
    }
    return Section("Storm by storm", [storms[list(columns)].rename(columns=columns)])


def _selection(selection: Screened) -> Section:
    fates = selection.vif.merge(
        selection.pca[["factor", "rank"]].astype({"rank": "Int64"}), how="left"
    )
    fates = fates.assign(dropped=fates["dropped"].astype(object).fillna("kept").astype(str))[
        ["factor", "vif", "rank", "dropped"]
    ]
    return Section(
        "The features",
        [
            "Selected by correlation, PCA and AIC; again inside every fold.",
            charts.correlations(selection.correlation),
            fates.set_axis(["Feature", "VIF", "PCA rank", "Outcome"], axis=1),
            selection.aic.set_axis(["Step", "Feature", "Times", "AIC"], axis=1),
        ],
    )
