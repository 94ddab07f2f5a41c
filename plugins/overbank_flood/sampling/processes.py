"""The sampling processes. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, Raster, Table, process
from overbank_flood.sampling.inputs import (
    MAX_FLOODS,
    RATIO,
    SAMPLER,
    SEED,
    Columns,
    Factors,
    Floods,
    MaxFloods,
    Ratio,
    SamplerChoice,
    SamplerParameters,
    SampleTable,
    Seed,
    Surveyed,
    Target,
    TaskChoice,
)
from overbank_flood.terrain.inputs import Water


class FrequencyRatio(NamedTuple):
    index: Annotated[Raster, Field(description="The sum of each cell's ratios")]  # type: ignore[assignment]
    table: Annotated[Table, Field(description="Each grade's shares of floods and land, and ratio")]


@process(id="frequency-ratio", version="1.0.0")
def frequency_ratio(
    factors: Factors,
    floods: Floods,
    *,
    surveyed: Surveyed = None,
    water: Water = None,
    grades: Annotated[
        int, Field(ge=2, le=50, description="Equal shares of land to grade an amount into")
    ] = 5,
    context: Context,
) -> FrequencyRatio:
    """Find how much more often floods fall in each grade of each factor than chance would have it.

    A ratio above 1 marks a grade that floods favour.
    """
    from overbank.api.grid import Grid
    from overbank_flood.sampling.labels import label_cells, mapped_cells
    from overbank_flood.sampling.ratios import map_ratios

    grid, mapped = Grid.of(factors), mapped_cells(factors)
    labels = label_cells(mapped, grid, floods, surveyed, water, context.note)
    index, table = map_ratios(factors, labels, mapped, grades)
    return FrequencyRatio(grid.raster(index), table)


class Sampled(NamedTuple):
    samples: Annotated[
        Features, Field(description="A point per cell, with its factors and a label: 1 for flood")
    ]


@process(id="sample", version="1.0.0")
def sample(
    factors: Factors,
    floods: Floods,
    *,
    surveyed: Surveyed = None,
    water: Water = None,
    sampler: SamplerChoice = SAMPLER,
    sampler_parameters: SamplerParameters = None,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    seed: Seed = SEED,
    context: Context,
) -> Sampled:
    """Choose flood and non-flood cells to train on.

    No cell is taken twice, and permanent water is in neither class.
    """
    import numpy as np

    from overbank_flood.sampling.design import Design, draw_pool

    context.progress(0, "Drawing samples")
    design = Design.of(sampler, ratio, max_floods, sampler_parameters, context)
    pool = draw_pool(factors, floods, surveyed, water, [design], seed, context.note)
    samples = design.choose(pool, np.random.default_rng(seed))
    design.note_shortfall(pool, samples, context.note)
    return Sampled(samples.reset_index(drop=True))


class Screened(NamedTuple):
    selected: Annotated[list[str], Field(description="The factors that pass every step")]
    correlation: Annotated[Table, Field(description="Pearson's r between all the factors")]
    vif: Annotated[Table, Field(description="Tolerance and VIF, and why a factor was dropped")]
    pca: Annotated[Table, Field(description="Those left by correlation and VIF, ranked by PCA")]
    aic: Annotated[Table, Field(description="The steps of forward selection")]


@process(id="screen", version="1.0.0")
def screen(
    samples: SampleTable,
    *,
    target: Target = "label",
    task: TaskChoice = None,
    names: Columns = None,
    max_correlation: Annotated[
        float, Field(gt=0, le=1, description="Of two factors more alike than this, one is dropped")
    ] = 0.7,
    max_vif: Annotated[
        float, Field(gt=1, description="VIF at which a factor is dropped; 10 is a tolerance of 0.1")
    ] = 10,
    keep: Annotated[
        int | None, Field(ge=1, description="How many of the PCA ranking go on; by default all")
    ] = None,
    interactions: Annotated[bool, Field(description="Let products of two factors enter")] = True,
    context: Context,
) -> Screened:
    """Select factors by correlation and VIF, then PCA, then forward selection by AIC.

    Selection learns from the target, so a score on the same samples afterwards is optimistic.
    """
    from overbank_flood.sampling.columns import Samples
    from overbank_flood.sampling.selection import Selection

    given = Samples.read(samples, target, task, names, context.note)
    context.progress(0.1, "Selecting")
    found = Selection.of(given, context, max_correlation, max_vif, keep, interactions)
    return Screened(found.selected, found.correlation, found.vif, found.pca, found.aic)
