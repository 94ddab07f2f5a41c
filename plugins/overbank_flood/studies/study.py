"""The study: from a DEM and a flood record to a scored map."""

from typing import Annotated, Literal, NamedTuple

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
    Stack,
    Table,
    process,
)
from overbank_flood import looks
from overbank_flood.modelling.inputs import (
    FOLDS,
    BlockSize,
    FoldCount,
    Parameters,
    SearchMethod,
    SearchSpace,
)
from overbank_flood.sampling.inputs import SEED, Floods, SamplerParameters, Seed, Surveyed
from overbank_flood.studies.recipes import RECIPES
from overbank_flood.terrain import inputs as terrain
from overbank_flood.validation.inputs import DRAWS

Title = Annotated[str, Field(max_length=200, description="Heads the report")]
Simulated = Annotated[
    bool, Field(description="Whether the floods are simulated; every result then says so")
]


class Study(NamedTuple):
    susceptibility: Annotated[
        Raster, Field(description="Likeness to the flooded places, 0 to 1; low does not mean safe")
    ]
    classes: Annotated[Raster, Field(description="1 very low to 5 very high")]
    scores: Annotated[Document, Field(description="The scores, their baselines and the notes")]
    model: Annotated[Model, Field(description="The model that made the map")]
    samples: Annotated[Features, Field(description="The cells that it was trained on")]
    applicability: Annotated[
        Raster, Field(description="1 where the land is like that trained on, else 0")
    ]
    spread: Annotated[
        Raster | None, Field(description="How the index varies with the draw of samples")
    ]
    importance: Annotated[Table, Field(description="Each factor's mean effect on the index")]
    report: Annotated[Page, Field(description="The map, its scores and its reasons, as one page")]
    comparison: Annotated[Table | None, Field(description="The models that a recipe compares")]
    factors: Annotated[Stack | None, Field(description="With a layer named rain: those for remap")]
    flooded: Annotated[Raster, Field(description="1 where the record has a flood, else 0")]
    hillshade: Annotated[Raster, Field(description="The DEM shaded, to lay under the map")]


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
    recipe: Annotated[
        Literal["default", "zijiang", "yunnan", "seoul"], Field(description="The set of defaults")
    ] = "default",
    names: Annotated[
        list[FactorName] | None, Field(title="Factors", description="Factors to derive")
    ] = None,
    sampler: Annotated[SamplerName | None, Field(description="How non-floods are chosen")] = None,
    sampler_parameters: SamplerParameters = None,
    ratio: Annotated[float | None, Field(gt=0, le=1000, description="Non-floods per flood")] = None,
    max_floods: Annotated[int | None, Field(ge=2, description="Most floods to train on")] = None,
    learner: Annotated[LearnerName | None, Field(description="The kind of model")] = None,
    parameters: Parameters = None,
    search: SearchMethod = None,
    space: SearchSpace = None,
    compare: Annotated[
        bool, Field(description="Whether a paper's recipe also compares that paper's models")
    ] = True,
    draws: Annotated[
        int, Field(ge=0, le=100, description="Models fitted for the spread; under 2 makes none")
    ] = DRAWS,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    title: Title = "Flood susceptibility",
    simulated: Simulated = False,
    context: Context,
) -> Study:
    """Map flood susceptibility from a DEM and a record of past floods.

    Derives the factors, samples, trains, maps, classes and explains, and scores the method on
    blocks of land that it never saw. Whatever you leave out comes from the recipe.
    """
    from overbank_flood.pages.shading import hillshade
    from overbank_flood.studies.report import study_report, verdict
    from overbank_flood.studies.seoul import keeping_classes
    from overbank_flood.studies.steps import Steps

    plan = RECIPES[recipe].overridden(
        names=names,
        sampler=sampler,
        ratio=ratio,
        max_floods=max_floods,
        learner=learner,
        parameters=parameters,
        search=search,
        space=space,
        variants=None if compare else {},
    )
    land = {"dem": dem, "water": water, "z_unit": z_unit, "find_sea": find_sea}
    own = {"layers": layers, "distances": distances}
    kinds = {"categorical": categorical, "continuous": continuous, "counts": counts}
    steps = Steps(
        plan=plan,
        terrain=land | own | kinds,
        floods=floods,
        area=area,
        surveyed=surveyed,
        sampler_parameters=sampler_parameters,
        folds=folds,
        block_size=block_size,
        draws=draws,
        seed=seed,
        context=context,
    )
    steps.run()
    scores = ({"simulated": True} if simulated else {}) | steps.scores(recipe)
    scores |= verdict(scores)
    record = steps.grid.raster(steps.flooded.view("uint8")).assign_attrs(looks.RECORD)
    label = {"simulated": "floods"} if simulated else {}
    susceptibility, classes, applicability = (each.assign_attrs(label) for each in steps.maps)
    return Study(
        susceptibility,
        classes,
        scores,
        keeping_classes(steps.model, steps.classified.breaks, plan.floor, simulated),
        steps.samples,
        applicability,
        None if steps.varied is None else steps.varied.assign_attrs(label),
        steps.importance,
        study_report(title, scores, steps),
        steps.comparison.table() if steps.comparison else None,
        steps.land_for_remap(),
        record.assign_attrs(label, title="Simulated floods" if simulated else "Recorded floods"),
        hillshade(dem),
    )
