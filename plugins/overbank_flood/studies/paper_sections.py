"""The tables and figures of the papers that compare samplers and learners."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from overbank.api import Raster, Table
from overbank_flood.modelling import plots
from overbank_flood.modelling.explanation import ShapResult
from overbank_flood.modelling.mapping import thinned
from overbank_flood.modelling.processes import classify, predict
from overbank_flood.pages import Section, maps
from overbank_flood.sampling.processes import frequency_ratio, screen
from overbank_flood.studies import charts
from overbank_flood.studies.coefficients import UNITS, coefficient_table, coefficients, grade
from overbank_flood.studies.findings import Findings
from overbank_flood.validation.classes import shares
from overbank_flood.validation.comparison import Comparison, Entry

MAPPED_CELLS = 150_000
OWN = ("auc", "accuracy", "precision", "recall", "f1", "kappa")


def sections(study: Findings) -> Iterator[Section]:
    if not study.comparison:
        return
    entries = study.comparison.entries
    yield _factors(study)
    yield _scores(study.comparison)
    if len({entry.sampler for entry in entries}) > 1:
        yield _ratios(study)
        yield _sets(study, [entry for entry in entries if entry.learner == entries[-1].learner])
    if all(coefficients(entry.holdout.fitted) for entry in entries):
        yield _coefficients(entries)
    yield _models(study, [entry for entry in entries if entry.sampler == study.plan.sampler])


def _factors(study: Findings) -> Section:
    # A filtered background would distort the correlations, so take the pool's even draw.
    assert study.comparison
    cells = study.comparison.entries[0].split.samples.table
    cells = cells.sample(min(len(cells), 5000), random_state=study.seed)
    found = study.context.run(
        screen, samples=cells, names=list(study.land.factors), interactions=False
    )
    small, _ = thinned(study.land.factors, MAPPED_CELLS)
    return Section(
        "The factors",
        [
            maps.small_maps({str(name): small[name] for name in small}, 3),
            "Two factors say much the same if their correlation is above 0.7. One that the others "
            "account for has a tolerance below 0.1, and a VIF of 10 or more. None was dropped.",
            charts.correlations(found.correlation),
            found.vif[["factor", "tolerance", "vif"]].set_axis(
                ["Factor", "Tolerance", "VIF"], axis=1
            ),
        ],
    )


def _scores(comparison: Comparison) -> Section:
    table = comparison.table()
    columns = {"learner": "Learner", "sampler": "Sampler", "auc": "Honest AUC"}
    columns |= {"average_precision": "Honest average precision"}
    columns |= {
        f"{name}_own_samples": f"Own {name.replace('auc', 'AUC').replace('f1', 'F1')}"
        for name in OWN
    }
    return Section(
        "The models compared",
        [
            "The honest scores are on the same held-out blocks and untouched cells as above. The "
            "own scores, and the curves, are the paper's kind: 30% of the sampler's own samples, "
            "drawn at random. A sampler that picks easy non-flood cells raises those without "
            "making a better map.",
            table[list(columns)].rename(columns=columns),
            charts.own_curves(comparison.entries),
        ],
    )


def _coefficients(entries: Sequence[Entry]) -> Section:
    aucs = {entry.learner: (entry.row()["auc"], entry.holdout.test["auc"]) for entry in entries}
    grades = [
        (name, honest, grade(honest), own, grade(own)) for name, (honest, own) in aucs.items()
    ]
    return Section(
        "Coefficients and grades",
        [
            f"{UNITS} These models were fitted to 70% of the samples.",
            coefficient_table(
                {each.learner: coefficients(each.holdout.fitted) or {} for each in entries}
            ),
            pd.DataFrame(
                grades, columns=["Model", "Honest AUC", "Its grade", "Own AUC", "Its own grade"]
            ),
        ],
    )


def _ratios(study: Findings) -> Section:
    found = study.context.run(frequency_ratio, factors=study.land.factors, **study.record)
    table = found.table[["factor", "grade", "area_share", "flood_share", "ratio"]]
    table.columns = ["Factor", "Grade", "Share of land", "Share of floods", "Ratio"]
    classes = study.context.run(classify, raster=found.index).classes
    text = "The samplers that begin with fr keep to the two lowest classes of the summed ratios."
    return Section("Frequency ratios", [text, maps.small_maps({"Frequency ratio": classes}), table])


def _sets(study: Findings, entries: Sequence[Entry]) -> Section:
    """`entries` are one learner's, a sampler each."""
    floods = entries[0].holdout.samples.query("label == 1")
    sets = {entry.sampler: entry.holdout.samples.query("label == 0") for entry in entries}
    even = entries[0].split.samples.table.query("label == 0")
    groups = {"floods": floods, "all other land": even, **sets}
    numeric = [
        name
        for name in study.explained.importance["factor"]
        if study.land.factors[name].attrs["kind"] == "continuous"
    ]
    judge = next(entry for entry in entries if entry.sampler == study.plan.sampler).holdout.fitted
    return Section(
        "The non-flood sets",
        [
            charts.places(sets, floods),
            "How each set differs from the floods, and from the land that it stands for.",
            *(
                [charts.boxes(groups, numeric[:4]), charts.scatter(groups, numeric[:2])]
                if len(numeric) > 1
                else []
            ),
            f"The index that the {entries[0].learner} model gives to each set.",
            charts.rainclouds(
                {
                    name: judge.predict(table.iloc[:: len(table) // 2000 + 1])
                    for name, table in groups.items()
                }
            ),
        ],
    )


def _models(study: Findings, entries: Sequence[Entry]) -> Section:
    """`entries` are one sampler's, a learner each."""
    small, _ = thinned(study.land.factors, MAPPED_CELLS)
    indices: dict[str, Raster] = {}
    classes, tables, explanations = {}, [], {}
    for entry in entries:
        fitted, name = entry.holdout.fitted, entry.learner
        indices[name] = study.context.run(predict, model=fitted.model, factors=small).prediction
        classes[name], breaks = study.context.run(
            classify, raster=indices[name], method=study.plan.method, floor=study.plan.floor
        )
        tables.append(_class_shares(entry, classes[name], breaks, study.plan.floor))
        explanations[name] = ShapResult.of(fitted, entry.holdout.samples, 200, study.seed)
    return Section(
        "Each model's map",
        [
            f"Each was trained on 70% of the samples of {study.plan.sampler}, and is classed on "
            "its own breaks. The table counts floods that it was trained on.",
            maps.small_maps(classes),
            charts.histograms({name: raster.to_numpy() for name, raster in indices.items()}),
            pd.concat(tables),
            plots.beeswarms(explanations),
        ],
    )


def _class_shares(
    entry: Entry, classes: Raster, breaks: Sequence[float], floor: float | None
) -> Table:
    trial = entry.split
    assert trial.prevalence
    scores = entry.holdout.fitted.predict(trial.samples.table[: trial.scored])
    names = json.loads(classes.attrs["labels"])
    codes, count = np.searchsorted(np.array(breaks, np.float32), scores), len(names)
    if floor is not None:
        codes = np.where(scores < floor, 0, codes + 1)
    floods, others = (
        np.bincount(codes[trial.target == label], minlength=count) for label in (1, 0)
    )
    floods, others = (
        trial.prevalence * floods / floods.sum(),
        (1 - trial.prevalence) * others / others.sum(),
    )
    table = pd.DataFrame(shares(floods + others, floods))[
        ["area_share", "flood_share", "precision", "scai"]
    ]
    table.columns = ["Share of land", "Share of floods", "Precision", "SCAI"]
    table.insert(0, "Class", list(names.values()))
    table.insert(0, "Model", entry.learner)
    return table
