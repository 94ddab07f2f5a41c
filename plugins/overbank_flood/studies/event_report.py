"""The event study's report."""

from collections.abc import Iterator, Sequence

import pandas as pd

from overbank.api import Context, Document, Features, Page, Raster
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.pages.parts import Part, Section, counted, titles_of
from overbank_flood.pages.report import Report
from overbank_flood.pages.sources import sources
from overbank_flood.studies import charts, map_sections
from overbank_flood.studies.coefficients import coefficient_sections
from overbank_flood.studies.event_validation import Events, HeldOut
from overbank_flood.studies.record_period import period
from overbank_flood.studies.verdict import FEWEST_SCORED, kind_of_floods


def event_report(
    scores: Document,
    storms: Events,
    held_out: HeldOut,
    fitted: FittedModel,
    classes: Raster,
    records: Sequence[Raster | Features],
    given: Document,
    context: Context,
) -> Page:
    """`records` are those of the events that were used, and `given` holds the study's inputs."""
    canvas = map_sections.canvas_of(storms.land, classes, given, context)
    under = f" in the conditions of {scores['mapped_event']}" if scores["mapped_event"] else ""
    tested = storms.flooded(scores["scored_on"])
    outline = f"{kind_of_floods(scores)} floods in the test"
    names = pd.DataFrame({"event": list(storms.events)})
    has_rows = all(isinstance(each, pd.DataFrame) for each in records)
    dated = (has_rows and period([pd.concat(map(pd.DataFrame, records))])) or period([names])
    return Report(
        title=given["title"],
        subject="A flood susceptibility study that learns from some floods and is tested on others",
        verdict=scores["summary"],
        warnings=scores["warnings"],
        where=[
            canvas.geography.words,
            canvas.classes(f"Susceptibility to floods{under}", classes, tested, outline),
        ],
        sources=sources(given, {"floods": dated, "events": dated}, context),
        meaning=map_sections.meaning(scores, fitted.model.learner, with_floods=False),
        trust=list(_trust(scores)),
        detail=[
            *_scores(scores, held_out),
            _events(scores, storms, held_out),
            *coefficient_sections(fitted, titles_of(storms.names, context.factors)),
        ],
        method=list(_method(scores, fitted, context)),
        notes=scores["notes"],
        simulated=scores.get("simulated", False),
    ).render(context)


def _trust(scores: Document) -> Iterator[Part]:
    yield (
        "A flood that was held back was mapped by a model that never saw it. That model did see "
        "the same land in other floods, so this shows skill at another time, not in a new place."
    )
    if scores["flood_cells"] >= FEWEST_SCORED:
        yield map_sections.capture_bars(scores)
    yield map_sections.floodplain(scores)


def _scores(scores: Document, held_out: HeldOut) -> Iterator[Section]:
    if scores["flood_cells"] >= FEWEST_SCORED:
        curves = charts.curves(held_out.curves, map_sections.models(scores))
        yield Section("Scores", [*map_sections.score_parts(scores), curves])


def _events(scores: Document, storms: Events, held_out: HeldOut) -> Section:
    cells = {name: len(event.flooded) for name, event in sorted(storms.events.items())}
    rows = pd.DataFrame({"Event": list(cells), "Flooded cells": list(cells.values())})
    if not _in_turn(scores):
        rows.insert(
            1, "Used to", ["test" if name in scores["scored_on"] else "train" for name in cells]
        )
    labels = list(rows)
    rows = rows.join(held_out.by_event.set_index("event"), on="Event")
    text = f"No score is given where it would rest on fewer than {FEWEST_SCORED} flooded cells."
    return Section("Event by event", [text, map_sections.score_table(rows, labels)])


def _in_turn(scores: Document) -> bool:
    return not set(scores["scored_on"]).isdisjoint(scores["trained_on"])


def _method(scores: Document, fitted: FittedModel, context: Context) -> Iterator[str]:
    learner, metadata = context.learners[fitted.model.learner].title, fitted.metadata
    yield (
        f"The learner “{learner}” was trained on {metadata.samples:,} cells from "
        f"{counted(len(scores['trained_on']), 'event')}."
    )
    yield map_sections.factor_list(fitted, context)
    if _in_turn(scores):
        yield (
            "To score it, the events were held out in turn, in up to five folds. Sampling and "
            "training were done again in each, and the scores pool the folds."
        )
    else:
        yield f"It was scored on {counted(len(scores['scored_on']), 'event')} that it never saw."
