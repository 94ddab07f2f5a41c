"""The event study's report."""

import pandas as pd

from overbank.api import Page, Raster
from overbank_flood.pages import Section, maps, render
from overbank_flood.studies import charts, seoul
from overbank_flood.studies.storms import Result

MODELS = {
    "model": "this model",
    "without_rain": "the same, without rain",
    "hand": "HAND alone",
    "flooded_before": "where it flooded before",
}
COLUMNS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "capture_top_10": "Floods in top 10%",
    "auc_new_land": "AUC on land not flooded before",
}


def event_report(title: str, result: Result, elevation: Raster) -> Page:
    scores = result.scores
    rows = {"model": scores, **scores["baselines"]}
    summary = pd.DataFrame(
        [
            {"Model": MODELS[name]} | {COLUMNS[key]: row[key] for key in COLUMNS}
            for name, row in rows.items()
        ]
    )
    under = f" under the rain of {scores['mapped_event']}" if scores["mapped_event"] else ""
    sections = [
        Section(
            "The map",
            [
                maps.class_map(result.classes, elevation, result.flooded),
                f"Susceptibility{under}, with the floods that it was scored on outlined. It "
                "gives no depth and no return period, and a low class does not mean safe.",
            ],
        ),
        Section(
            "How far to trust it",
            [
                f"Each of {len(scores['scored_on'])} events is scored by a model that never saw "
                "it. That model did see the same land in other events, so this is skill at another "
                "time, and not in a new place.",
                summary,
                charts.curves(result.curves, {name: MODELS[name] for name in rows}),
                result.table[["event", "flood_cells", *COLUMNS]].rename(
                    columns={"event": "Event", "flood_cells": "Cells", **COLUMNS}
                ),
            ],
        ),
    ]
    if scores["coefficients"]:
        sections.append(
            Section(
                "Coefficients",
                [seoul.UNITS, seoul.coefficient_table({"Coefficient": scores["coefficients"]})],
            )
        )
    if scores["notes"]:
        sections.append(Section("Notes on the data", scores["notes"]))
    return render(
        "document.html", title=title, sections=sections, simulated=scores.get("simulated", False)
    )
