"""The processes that measure a finished map. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import (
    Around,
    Context,
    Document,
    Features,
    Field,
    Form,
    InputError,
    Raster,
    Table,
    process,
)
from overbank_flood import groups
from overbank_flood.modelling.processes import ClassMethod, classify
from overbank_flood.sampling.inputs import (
    Floods,
    FloodsWhere,
    Surveyed,
)
from overbank_flood.terrain.inputs import Categorical, Continuous, Counts, Water


class Validated(NamedTuple):
    scores: Annotated[
        Document,
        Field(description="A verdict, any warnings, and the scores over all the surveyed cells."),
    ]
    curves: Annotated[Table, Field(description="The ROC and success-rate curves.")]


@process(
    id="validate",
    version="1.2.0",
    title="Score a finished map",
    group=groups.CHECKING_MAPS,
    tiled=True,
)
def validate(
    susceptibility: Annotated[
        Raster,
        Field(
            title="Map to score",
            description="The map to score. Its values should be higher where floods are.",
        ),
    ],
    floods: Floods,
    *,
    floods_where: FloodsWhere = None,
    surveyed: Surveyed = None,
    water: Water = None,
    classes: Annotated[
        Raster | None,
        Field(
            title="Map of classes", description="The map's classes, if a table of them is wanted."
        ),
    ] = None,
    threshold: Annotated[
        float,
        Field(
            title="Value that counts as flooded",
            description="The map's value above which a cell counts as flooded, for accuracy, "
            "precision, recall, F1 and kappa.",
        ),
    ] = 0.5,
    context: Context,
) -> Validated:
    """Score a finished map against a flood record, over all surveyed cells.

    If the map was trained on these same floods, the score flatters it: use a later record, or
    cross-validate.
    """

    import numpy as np

    from overbank.api.grid import Grid
    from overbank.api.tiles import layer_of
    from overbank_flood.sampling.fingerprints import KEY, fingerprints, share_a_record
    from overbank_flood.sampling.labels import label_cells
    from overbank_flood.sampling.record import Record
    from overbank_flood.validation.map_scores import score_map
    from overbank_flood.validation.verdict import verdict

    index = layer_of("susceptibility", susceptibility, memory=24, disk=4)
    grid, record = Grid.of(susceptibility), Record.of(floods, floods_where)
    context.progress(0, "Reading the record", until=0.5, passes=3)
    labels = label_cells(~np.isnan(index), grid, record, surveyed, water, context.note)
    context.progress(0.5, "Scoring the map", until=1, passes=3)
    scores, curves = score_map(index, grid, classes, labels.codes, threshold)
    trained_on = susceptibility.attrs.get(KEY, "")
    scores["trained_on_these"] = bool(trained_on) and share_a_record(
        trained_on, fingerprints(labels.floods, grid, floods, floods_where, surveyed)
    )
    simulated = any("simulated" in each.attrs for each in floods)
    return Validated(verdict(scores, simulated=simulated) | scores, curves)


class Exposure(NamedTuple):
    table: Annotated[
        Table,
        Field(description="A row for each zone and class, with its area in km² and its totals."),
    ]


@process(
    id="exposure",
    version="1.2.0",
    title="What lies in each class",
    group=groups.USING_MAPS,
    tiled=True,
)
def exposure(
    classes: Annotated[
        Raster,
        Field(
            title="Map of classes",
            description="A map of classes from 1, as classify or study gives it.",
        ),
    ],
    *,
    zones: Annotated[
        Raster | Features | None,
        Field(
            title="Zones to report on",
            description="The zones to report on, such as districts, as polygons or a raster of "
            "codes. By default the whole map is one zone.",
        ),
    ] = None,
    layers: Annotated[
        dict[str, Raster | Features] | None,
        Field(
            title="Layers to add up",
            description="The layers to add up, by name, such as buildings, roads, or the people in "
            "each cell or polygon.",
        ),
        Around("classes"),
    ] = None,
    categorical: Categorical = None,
    continuous: Continuous = None,
    counts: Counts = None,
    context: Context,
) -> Exposure:
    """Add up the land, and whatever is on it, in each class and zone.

    A layer's total is kept, whatever the size of its cells. A layer of categories gives the area of
    each, and a continuous layer gives its mean as well as its total. Points and the footprints of
    buildings are counted.
    """
    from overbank_flood.terrain.layers import declared_quantities
    from overbank_flood.validation.exposure import tabulate

    declared = declared_quantities(layers, categorical, continuous, counts)
    return Exposure(tabulate(classes, zones, layers or {}, declared, context))


class Change(NamedTuple):
    change: Annotated[
        Raster,
        Field(description="How many classes each cell rose. It is negative where the class fell."),
    ]
    table: Annotated[
        Table, Field(description="The area in km² that went from each class to each other.")
    ]
    classes: Annotated[
        Raster, Field(description="The later map, classed on the earlier one's breaks.")
    ]
    land_use: Annotated[
        Table | None,
        Field(
            description="How land use changed where the land entered the top class. Present "
            "only if layers were given."
        ),
    ]


@process(
    id="change",
    version="1.2.0",
    title="Change between two maps",
    group=groups.USING_MAPS,
    tiled=True,
)
def change(
    before: Annotated[
        Raster,
        Field(
            title="Earlier map",
            description="The earlier map's index, from which the class breaks are taken.",
        ),
    ],
    after: Annotated[
        Raster, Field(title="Later map", description="The later map's index, from the same model.")
    ],
    *,
    layers: Annotated[
        dict[str, Raster | Features] | None,
        Field(
            title="Land use",
            description="Land use, under any names. Give one layer, or the earlier and then the "
            "later.",
        ),
        Around("before"),
    ] = None,
    method: ClassMethod = None,
    breaks: Annotated[
        list[float] | None,
        Field(
            title="Your own breaks",
            description="Your own class breaks, in place of those that the method would find.",
            examples=[[0.2, 0.4, 0.6, 0.8]],
        ),
        Form(default="Found by the method"),
    ] = None,
    context: Context,
) -> Change:
    """Compare two periods or scenarios, on the first one's class breaks."""

    from overbank.api.align import resample
    from overbank.api.grid import Grid
    from overbank.api.tiles import layer_of, persist
    from overbank_flood.terrain.layers import align_layer
    from overbank_flood.validation.change import BYTES_PER_CELL, compare_classes

    if len(layers or ()) > 2:
        raise InputError("layers", "give one land use, or the earlier and the later")
    if "categorical" in (before.attrs.get("kind"), after.attrs.get("kind")):
        raise InputError(
            "before", "give the two indices, not their classes, whose breaks may differ"
        )
    grid, like = Grid.of(before), layer_of("before", before, BYTES_PER_CELL, disk=12)
    before = grid.raster(like).assign_attrs(before.attrs)
    first, breaks = context.run(classify, raster=before, method=method, breaks=breaks)
    if not breaks:
        raise InputError("before", "it has a single value, and so no breaks; give your own")
    later = grid.raster(persist(resample("after", after, grid, "continuous", like)))
    second = context.run(classify, raster=later, breaks=breaks).classes
    named = sorted((layers or {}).items(), key=lambda pair: pair[0] == "after")
    uses = [
        align_layer(name, layer, "categorical", grid, context.note, like) for name, layer in named
    ]
    steps, table, used = compare_classes(first, second, len(breaks) + 1, uses, context.note)
    return Change(steps, table, second, used)
