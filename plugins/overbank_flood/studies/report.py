"""Reports: one self-contained HTML page each."""

from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from overbank.api import Array, Document, Features, Page, Raster, Table
from overbank_flood.studies import figures

TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
TEMPLATES.filters["figure"] = lambda value, form=".3f": (
    "n/a" if value is None else format(value, form)
)

MODELS = {"model": "this model", "logistic": "logistic regression", "hand": "HAND alone"}


def render(template: str, **values: Any) -> Page:
    return TEMPLATES.get_template(template).render(version=version("overbank"), **values)


def study_report(
    title: str,
    scores: Document,
    curves: Table,
    classes: Raster,
    elevation: Raster,
    flooded: Array,
    samples: Features,
) -> Page:
    simulated = scores.get("simulated", False)
    return render(
        "study.html",
        title=title,
        simulated=simulated,
        scores=scores,
        models={
            MODELS[name]: row for name, row in {"model": scores, **scores["baselines"]}.items()
        },
        flood_samples=int(samples["label"].sum()),
        other_samples=int((samples["label"] == 0).sum()),
        map=figures.data_url(figures.class_map(classes, elevation, flooded), simulated=simulated),
        curves=figures.data_url(figures.curves(curves, MODELS), simulated=simulated),
    )
