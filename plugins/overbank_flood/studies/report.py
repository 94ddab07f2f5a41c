"""A study's report."""

from collections.abc import Iterator

import pandas as pd
import pyproj

from overbank.api import Document, Page
from overbank.api.grid import Grid
from overbank_flood.modelling import plots
from overbank_flood.pages import Section, maps, render
from overbank_flood.studies import appendix, charts
from overbank_flood.studies.steps import Steps
from overbank_flood.validation.processes import exposure

MODELS = {"model": "this model", "logistic": "logistic regression", "hand": "HAND alone"}
SOFTWARE = ("overbank", "numpy", "numba", "scikit-learn", "xgboost", "rasterio")


def verdict(scores: Document) -> Document:
    """How far to trust the map, in plain words."""
    record, warnings = "simulated" if scores.get("simulated") else "recorded", []
    best = max(scores["baselines"], key=lambda name: scores["baselines"][name]["auc"])
    if scores["auc"] < 0.7 or scores["auc_interval"][0] < 0.5:
        warnings.append(
            "This map cannot be relied on to tell flooded land from the rest. Do not plan on it."
        )
    elif scores["auc"] < (auc := scores["baselines"][best]["auc"]):
        warnings.append(
            f"A simpler baseline ranks the land better than this model does: {MODELS[best]} has "
            f"an AUC of {auc:.4f}, against {scores['auc']:.4f}."
        )
    summary = (
        f"Tested on land that it had never seen, the method put {scores['capture_top_10']:.0%} of "
        f"the {record} flooding in the tenth of the land that it rated highest. Chance would put "
        "10% there."
    )
    return {"summary": summary, "warnings": warnings}


def study_report(title: str, scores: Document, steps: Steps) -> Page:
    floods = int(steps.samples["label"].sum())
    versions = steps.context.provenance["versions"]
    return render(
        "study.html",
        title=title,
        simulated=scores.get("simulated", False),
        scores=scores,
        models={
            MODELS[name]: row for name, row in {"model": scores, **scores["baselines"]}.items()
        },
        flood_samples=floods,
        other_samples=len(steps.samples) - floods,
        map=maps.class_map(steps.maps.classes, steps.derived["elevation"], steps.flooded),
        curves=charts.curves(steps.honest.curves, MODELS),
        inputs=list(_inputs(steps)),
        provenance=steps.context.provenance,
        software={name: number for name, number in versions.items() if name.startswith(SOFTWARE)},
        sections=[*_reasons(scores, steps), *_categories(steps), *appendix.sections(steps)],
    )


def _inputs(steps: Steps) -> Iterator[tuple[str, str]]:
    """What each data input was."""
    given: Document = steps.terrain | {
        "floods": steps.floods,
        "area": steps.area,
        "surveyed": steps.surveyed,
    }
    for name in steps.context.provenance["inputs"]:
        if isinstance(value := given[name], dict):
            yield name, ", ".join(value)
        elif isinstance(value, pd.DataFrame):
            yield name, f"{len(value):,} feature{'s' * (len(value) != 1)}"
        else:
            grid = Grid.of(value)
            width, height = (sizes.mean() for sizes in grid.cell_size)
            cells = f"{grid.shape[1]:,} by {grid.shape[0]:,} cells of {width:.3g} by {height:.3g} m"
            yield name, f"{cells}, in {pyproj.CRS(grid.crs).name}"


def _reasons(scores: Document, steps: Steps) -> Iterator[Section]:
    account = steps.account
    importance = steps.importance[["factor", "share", "correlation"]]
    importance.columns = ["Factor", "Share of the effect", "Correlation with the map"]
    meanings = {name: layer.attrs.get("description", "") for name, layer in steps.stack.items()}
    importance.insert(1, "What it is", importance["Factor"].map(meanings))
    yield Section(
        "What drives the map",
        [plots.caption(account), plots.summary(account), plots.dependence(account), importance],
    )
    text = (
        f"{1 - scores['applicable_share']:.1%} of the map lies outside the area of applicability: "
        "it is unlike any land that the model was trained on, or lacks a factor, and the scores "
        "above do not speak for it."
    )
    shown = {"Applicability": steps.maps.applicability}
    if steps.varied is not None:
        shown["Spread"] = steps.varied
        text += (
            f" The spread is the standard deviation of the index over {steps.draws} models, each "
            "trained on its own draw of samples."
        )
    yield Section("Where it is less sure", [text, maps.small_maps(shown, cmap="magma_r")])


def _categories(steps: Steps) -> Iterator[Section]:
    """How each of the user's own categories, such as a land use, is shared among the classes."""
    for name in steps.terrain["layers"] or ():
        if steps.stack[name].attrs["kind"] == "categorical":
            layers = {name: steps.stack[name]}
            table = steps.context.run(exposure, classes=steps.maps.classes, layers=layers).table
            areas = table.set_index("name").drop(columns=["class", "area_km2"]).T
            shares = areas.div(areas.sum(axis=1), axis=0)
            kinds = [each.removeprefix(f"{name}_").removesuffix("_km2") for each in areas.index]
            shares.insert(0, name, kinds, allow_duplicates=True)
            yield Section(
                f"Classes by {name}",
                ["The share of each kind of land that is in each class.", shares],
            )
