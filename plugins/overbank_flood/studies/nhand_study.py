"""The NHAND study: height above mapped water, and six regressors that learn it."""

from typing import Annotated, Literal, NamedTuple

from overbank.api import Context, Field, Page, Raster, Table, process
from overbank_flood.modelling.inputs import FOLDS, BlockSize, FoldCount
from overbank_flood.sampling.inputs import SEED, Seed
from overbank_flood.studies.inputs import Title
from overbank_flood.terrain import inputs as terrain
from overbank_flood.terrain.processes import factors, hand, nhand


class NhandStudy(NamedTuple):
    nhand: Annotated[
        Raster, Field(description="Each cell's height in metres above the water that it drains to.")
    ]
    table: Annotated[
        Table, Field(description="Each regressor's scores, with and without elevation as a factor.")
    ]
    flow_change: Annotated[
        Table, Field(description="How many cells change their flow direction at each drop.")
    ]
    report: Annotated[Page, Field(description="The maps, tables and explanation, as one page.")]


@process(id="nhand-study", version="1.1.0", title="Study of height above mapped water")
def nhand_study(
    dem: terrain.Dem,
    water: terrain.RequiredWater,
    *,
    drop: terrain.Drop = terrain.DROP,
    drops: terrain.Drops = None,
    z_unit: terrain.ZUnit = None,
    find_sea: terrain.FindSea = True,
    cells: Annotated[
        int, Field(ge=50, le=10**6, description="How many cells to learn from.")
    ] = 1500,
    search: Annotated[
        Literal["none", "grid", "bayesian"],
        Field(description="How to tune the regressors. With none, they take the paper's settings."),
    ] = "none",
    max_trees: Annotated[
        int,
        Field(
            ge=1, description="The most trees in a forest. The paper's forests have up to 1,900."
        ),
    ] = 200,
    folds: FoldCount = FOLDS,
    block_size: BlockSize = None,
    seed: Seed = SEED,
    title: Title = "Height above the nearest water (NHAND)",
    context: Context,
) -> NhandStudy:
    """Derive NHAND, and compare six regressors that learn it from terrain.

    The target comes from the DEM, so the scores say nothing about real floods.
    """
    import pandas as pd

    from overbank_flood.pages import render
    from overbank_flood.studies import nhand_experiment

    land = {"dem": dem, "z_unit": z_unit, "find_sea": find_sea}
    context.progress(0, "Deriving NHAND", until=0.1)
    heights, flow_change = context.run(nhand, water=water, drop=drop, drops=drops, **land)
    context.progress(0.1, "Deriving factors", until=0.15)
    names = [*nhand_experiment.FACTORS, "open_water"]
    stack = context.run(factors, names=names, water=water, drop=drop, **land).factors
    samples = nhand_experiment.draw_cells(stack, heights, cells, seed)
    groups = nhand_experiment.compare_groups(
        samples, search, max_trees, folds, block_size, seed, context
    )

    context.progress(0.9, "Writing the report")
    rivals = {
        "NHAND": heights,
        "Without lowering": context.run(hand, water=water, drop=0, **land).hand,
    }
    streams = context.run(factors, names=["hand_1km2"], water=water, drop=drop, **land).factors
    rivals["HAND above derived streams"] = streams["hand_1km2"]
    tables = [
        found.table().drop(columns="sampler").assign(group=group) for group, found in groups.items()
    ]
    table = pd.concat(tables, ignore_index=True)
    sections = nhand_experiment.sections(rivals, flow_change, samples, groups, seed)
    return NhandStudy(
        heights, table, flow_change, render("document.html", title=title, sections=sections)
    )
