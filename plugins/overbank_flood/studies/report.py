"""A study's report."""

from collections.abc import Iterator

from overbank.api import Document, Page
from overbank_flood.modelling import plots
from overbank_flood.pages import Section, maps, render
from overbank_flood.studies import appendix, charts
from overbank_flood.studies.steps import Steps
from overbank_flood.validation.processes import exposure

MODELS = {"model": "this model", "logistic": "logistic regression", "hand": "HAND alone"}


def study_report(title: str, scores: Document, steps: Steps) -> Page:
    floods = int(steps.samples["label"].sum())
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
        sections=[*_reasons(scores, steps), *_categories(steps), *appendix.sections(steps)],
    )


def _reasons(scores: Document, steps: Steps) -> Iterator[Section]:
    account = steps.account
    importance = steps.importance[["factor", "share", "correlation"]]
    importance.columns = ["Factor", "Share of the effect", "Correlation with the map"]
    yield Section(
        "What drives the map",
        [plots.caption(account), plots.summary(account), plots.dependence(account), importance],
    )
    applies = steps.maps.applicability.assign_attrs(
        labels='{"0": "outside", "1": "inside"}', ordered=""
    )
    text = (
        f"{1 - scores['applicable_share']:.1%} of the map lies outside the area of applicability: "
        "it is unlike any land that the model was trained on, or lacks a factor, and the scores "
        "above do not speak for it."
    )
    shown = {"Applicability": applies}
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
