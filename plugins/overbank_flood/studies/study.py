"""The study: from a DEM and a flood record to a scored map."""

from dataclasses import asdict, replace
from typing import Annotated, Any, Literal, NamedTuple

from overbank.api import (
    Context,
    Document,
    FactorName,
    Features,
    Field,
    LearnerName,
    Model,
    Page,
    Raster,
    SamplerName,
    process,
)
from overbank_flood.modelling.inputs import FOLDS, BlockSize, FoldCount, Parameters
from overbank_flood.modelling.processes import classify, predict, train
from overbank_flood.sampling.inputs import SEED, Floods, Seed, Surveyed
from overbank_flood.sampling.processes import sample
from overbank_flood.studies.recipes import RECIPES
from overbank_flood.terrain import inputs as terrain
from overbank_flood.terrain.processes import factors
from overbank_flood.validation.processes import cross_validate, validate

# Derived in every study, for the baseline, the samples and the picture, and used only if named.
SUPPORTING = ("elevation", "hand", "open_water")


class Study(NamedTuple):
    susceptibility: Annotated[Raster, Field(description="An index from 0 to 1; not a probability")]
    classes: Annotated[Raster, Field(description="1 very low to 5 very high")]
    scores: Annotated[Document, Field(description="The scores, their baselines and the notes")]
    model: Annotated[Model, Field(description="The model that made the map")]
    samples: Annotated[Features, Field(description="The cells that it was trained on")]
    report: Annotated[Page, Field(description="The map and its scores, as one page")]


@process(id="study", version="1.0.0")
def study(
    dem: terrain.Dem,
    floods: Floods,
    *,
    area: terrain.Area = None,
    surveyed: Surveyed = None,
    water: terrain.Water = None,
    layers: terrain.Layers = None,
    categorical: terrain.Categorical = None,
    continuous: terrain.Continuous = None,
    counts: terrain.Counts = None,
    distances: terrain.Distances = None,
    z_unit: terrain.ZUnit = None,
    find_sea: terrain.FindSea = True,
    recipe: Annotated[Literal["default"], Field(description="The set of defaults")] = "default",
    names: Annotated[list[FactorName] | None, Field(description="Factors to derive")] = None,
    sampler: Annotated[SamplerName | None, Field(description="How non-floods are chosen")] = None,
    ratio: Annotated[float | None, Field(gt=0, le=1000, description="Non-floods per flood")] = None,
    max_floods: Annotated[int | None, Field(ge=2, description="Most floods to train on")] = None,
    learner: Annotated[LearnerName | None, Field(description="The kind of model")] = None,
    parameters: Parameters = None,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    title: Annotated[
        str, Field(max_length=200, description="Heads the report")
    ] = "Flood susceptibility",
    simulated: Annotated[
        bool, Field(description="Whether the floods are simulated; every result then says so")
    ] = False,
    context: Context,
) -> Study:
    """Map flood susceptibility from a DEM and a record of past floods.

    Derives the factors, samples, trains, maps and classes, and scores the method on blocks of land
    that it never saw. Whatever you leave out comes from the recipe.
    """
    from overbank.api.grid import Grid
    from overbank.api.masks import marks
    from overbank_flood.studies.report import study_report

    plan = RECIPES[recipe]
    if learner not in (None, plan.learner):
        plan = replace(plan, parameters={})
    chosen: dict[str, Any] = {"names": names, "sampler": sampler, "ratio": ratio}
    chosen |= {"max_floods": max_floods, "learner": learner, "parameters": parameters}
    plan = replace(plan, **{key: value for key, value in chosen.items() if value is not None})
    # First, so that a record that misses the DEM is refused before the long work.
    flooded = marks("floods", floods, Grid.of(dem), context.note) == 1

    context.progress(0.01, "Deriving factors", until=0.25)
    supporting = [name for name in SUPPORTING if name not in plan.names]
    derived = context.run(
        factors,
        dem=dem,
        names=[*plan.names, *supporting],
        layers=layers,
        categorical=categorical,
        continuous=continuous,
        counts=counts,
        distances=distances,
        water=water,
        # A survey may reach beyond the area to be mapped, and is then all used.
        area=area if surveyed is None else None,
        z_unit=z_unit,
        find_sea=find_sea,
    ).factors
    stack = derived.drop_vars(supporting)
    wet = derived["open_water"] if (derived["open_water"] == 1).any() else None
    record = {"floods": floods, "surveyed": surveyed, "water": wet}
    design = {"sampler": plan.sampler, "ratio": plan.ratio, "max_floods": plan.max_floods}
    method = {"learner": plan.learner, "parameters": plan.parameters, "seed": seed}

    context.progress(0.25, "Sampling", until=0.3)
    samples = context.run(sample, factors=stack, **record, **design, seed=seed).samples
    context.progress(0.3, "Cross-validating", until=0.7)
    honest = context.run(
        cross_validate,
        factors=stack,
        hand=derived["hand"],
        folds=folds,
        block_size=block_size,
        **record | design | method,
    )
    context.progress(0.7, "Training", until=0.75)
    model = context.run(train, samples=samples, names=list(stack), folds=0, **method).model
    context.progress(0.75, "Mapping", until=0.9)
    everywhere = context.run(predict, model=model, factors=stack).prediction
    susceptibility = everywhere
    if area is not None and surveyed is not None:
        from overbank.api.masks import mask

        susceptibility = everywhere.where(mask("area", area, Grid.of(dem), context.note))
    context.progress(0.9, "Classing")
    classes, breaks = context.run(classify, raster=susceptibility, method=plan.method)
    surveyed_classes = classes
    if susceptibility is not everywhere and breaks:
        surveyed_classes = context.run(classify, raster=everywhere, breaks=breaks).classes
    fit = context.run(
        validate, susceptibility=everywhere, classes=surveyed_classes, **record
    ).scores

    context.progress(0.94, "Writing the report")
    scores = {
        **({"simulated": True} if simulated else {}),
        **honest.scores,
        "breaks": breaks,
        "classes": fit["classes"],
        "settings": asdict(plan) | {"recipe": recipe, "names": list(stack), "seed": seed},
        "notes": list(context.notes),
    }
    if simulated:
        susceptibility, classes = (
            each.assign_attrs(simulated="floods") for each in (susceptibility, classes)
        )
    report = study_report(
        title, scores, honest.curves, classes, derived["elevation"], flooded, samples
    )
    return Study(susceptibility, classes, scores, model, samples, report)
