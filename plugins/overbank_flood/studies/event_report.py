"""The event study's report."""

import pandas as pd

from overbank.api import Array, Document, Page, Raster
from overbank_flood.pages import Section, maps, render
from overbank_flood.studies import charts, coefficients
from overbank_flood.studies.event_validation import HeldOut

MODELS = {
    "model": "this model",
    "without_rain": "the same, without rain",
    "floodplain_index": "the floodplain index alone",
    "hand": "HAND alone",
    "flooded_before": "where it flooded before",
}
COLUMNS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "capture_top_10": "Floods in top 10%",
    "auc_new_land": "AUC on land not flooded before",
}


def event_report(
    title: str,
    scores: Document,
    held_out: HeldOut,
    classes: Raster,
    elevation: Raster,
    flooded: Array,
) -> Page:
    rows = {"model": scores, **scores["baselines"]}
    summary = pd.DataFrame(
        [
            {"Model": MODELS[name]} | {COLUMNS[key]: row[key] for key in COLUMNS}
            for name, row in rows.items()
        ]
    )
    under = f" in the conditions of {scores['mapped_event']}" if scores["mapped_event"] else ""
    sections = [
        Section(
            "The map",
            [
                maps.class_map(classes, elevation, flooded),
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
                charts.curves(held_out.curves, {name: MODELS[name] for name in rows}),
                held_out.by_event.sort_values("event")[["event", "flood_cells", *COLUMNS]].rename(
                    columns={"event": "Event", "flood_cells": "Cells", **COLUMNS}
                ),
            ],
        ),
    ]
    if scores["coefficients"]:
        sections.append(
            Section(
                "Coefficients",
                [
                    coefficients.UNITS,
                    coefficients.coefficient_table({"Coefficient": scores["coefficients"]}),
                ],
            )
        )
    if scores["notes"]:
        sections.append(Section("Notes on the data", scores["notes"]))
    return render(
        "document.html", title=title, sections=sections, simulated=scores.get("simulated", False)
    )
