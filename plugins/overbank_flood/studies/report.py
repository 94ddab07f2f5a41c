"""A study's report."""

from collections.abc import Collection, Iterator

import pandas as pd
import pyproj
import xarray as xr

from overbank.api import Document, Model, Page
from overbank.api.grid import Grid
from overbank_flood import symbology
from overbank_flood.modelling import flood_classes, plots
from overbank_flood.pages import Section, maps, render
from overbank_flood.studies import assessment_sections, charts, paper_sections
from overbank_flood.studies.findings import Findings
from overbank_flood.studies.verdict import MODELS, is_thin
from overbank_flood.validation.processes import exposure

SOFTWARE = ("overbank", "numpy", "numba", "scikit-learn", "xgboost", "rasterio")


def study_report(title: str, scores: Document, study: Findings, given: Document) -> Page:
    """`given` holds the study's inputs."""
    labels = [] if study.samples is None else study.samples["label"].tolist()
    flooded = study.recorded.flooded if study.recorded else None
    rows = {"model": scores, **scores.get("baselines", {})}
    versions = study.context.provenance["versions"]
    return render(
        "study.html",
        title=title,
        simulated=scores.get("simulated", False),
        scores=scores,
        thin=is_thin(scores["record"]),
        by_flood_shares=study.plan.method == flood_classes.METHOD,
        models={title: rows[name] for name, title in MODELS.items() if name in rows},
        flood_samples=labels.count(1),
        other_samples=labels.count(0),
        map=maps.class_map(
            study.classified.classes, study.land.layers["elevation"], flooded, _keys(scores)
        ),
        curves=study.cross_validation and charts.curves(study.cross_validation.curves, MODELS),
        inputs=[(name, _described(given[name])) for name in study.context.provenance["inputs"]],
        provenance=study.context.provenance,
        software={name: number for name, number in versions.items() if name.startswith(SOFTWARE)},
        sections=[
            *assessment_sections.sections(study),
            *_reasons(scores, study, given["draws"]),
            *_categories(study, given["layers"] or ()),
            *paper_sections.sections(study),
        ],
    )


def _keys(scores: Document) -> list[str] | None:
    """What each class holds, for the map's key."""
    if "baselines" not in scores or is_thin(scores["record"]):
        return None
    return [f"{row['name']}\n{row['flood_share']:.1%} of floods" for row in scores["classes"]]


def _described(value: object) -> str:
    if isinstance(value, Model):
        return f"a model of the learner {value.learner}"
    if isinstance(value, dict):
        return ", ".join(value)
    if isinstance(value, list):
        return "; ".join(map(_described, value))
    if isinstance(value, xr.DataArray):
        grid = Grid.of(value)
        height, width = grid.spacing
        cells = f"{grid.shape[1]:,} by {grid.shape[0]:,} cells of {width:.3g} by {height:.3g} m"
        return f"{cells}, in {pyproj.CRS(grid.crs).name}"
    assert isinstance(value, pd.DataFrame)
    return f"{len(value):,} feature{'s' * (len(value) != 1)}"


def _reasons(scores: Document, study: Findings, draws: int) -> Iterator[Section]:
    if study.applicability is None:
        return
    shap = study.shap
    importance = study.explained.importance[["factor", "share", "correlation"]]
    importance.columns = ["Factor", "Share of the effect", "Correlation with the map"]
    meanings = {
        name: layer.attrs.get("description", "") for name, layer in study.land.factors.items()
    }
    importance.insert(1, "What it is", importance["Factor"].map(meanings))
    yield Section(
        "What drives the map",
        [plots.caption(shap), plots.summary(shap), plots.dependence(shap), importance],
    )
    text = (
        f"{1 - scores['applicable_share']:.1%} of the map lies outside the area of applicability: "
        "it is unlike any land that the model was trained on, or lacks a factor, and the scores "
        "above do not speak for it."
    )
    shown = {"Applicability": study.applicability}
    if study.recorded and scores["unrecorded_km2"]:
        shown["Unrecorded"] = study.land.raster(study.unrecorded).assign_attrs(symbology.UNRECORDED)
    if study.spread is not None:
        shown["Spread"] = study.spread
        text += (
            f" The spread is the standard deviation of the index over {draws} models, each "
            "trained on its own draw of samples."
        )
    yield Section("Where it is less sure", [text, maps.small_maps(shown, cmap="magma_r")])


def _categories(study: Findings, own: Collection[str]) -> Iterator[Section]:
    """How each of the user's own categories, such as a land use, is shared among the classes."""
    for name in own:
        if name in study.land.factors and study.land.factors[name].attrs["kind"] == "categorical":
            layers = {name: study.land.factors[name]}
            table = study.context.run(
                exposure, classes=study.classified.classes, layers=layers
            ).table
            areas = table.set_index("name").drop(columns=["class", "area_km2"]).T
            shares = areas.div(areas.sum(axis=1), axis=0)
            kinds = [each.removeprefix(f"{name}_").removesuffix("_km2") for each in areas.index]
            shares.insert(0, name, kinds, allow_duplicates=True)
            yield Section(
                f"Classes by {name}",
                ["The share of each kind of land that is in each class.", shares],
            )
