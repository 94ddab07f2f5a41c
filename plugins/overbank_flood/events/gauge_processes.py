"""The processes on gauges. Each imports its science when it runs."""

from typing import Annotated, Literal, NamedTuple

from overbank.api import Context, Features, Field, Form, InputError, Model, Table, process
from overbank_flood import groups
from overbank_flood.events.inputs import (
    GaugeLayers,
    Gauges,
    Landmarks,
    OptionalDem,
    OwnColumns,
    Roles,
    Stations,
    Tracks,
    Units,
)
from overbank_flood.terrain.inputs import UNIT_TITLES, ZUnit


class GaugeFeatures(NamedTuple):
    samples: Annotated[
        Features,
        Field(
            description="A row for each gauge and event, with its features, and its peak, level "
            "before and rise in metres."
        ),
    ]


@process(
    id="gauge-features",
    version="1.2.0",
    title="Features of gauges in each event",
    group=groups.RAIN_AND_GAUGES,
)
def gauge_features(
    gauges: Gauges,
    peaks: Annotated[
        Table | None,
        Field(
            title="Peak levels",
            description="A table with a row for each gauge and event. It gives the peak level and "
            "the level before, where they are known.",
        ),
    ] = None,
    *,
    events: Annotated[
        list[str] | None,
        Field(
            min_length=1,
            title="Storms with no peaks yet",
            description="In place of peaks: the names of storms that have none yet.",
            examples=[["forecast"]],
        ),
        Form(default="The storms in the peak levels"),
    ] = None,
    level_unit: Annotated[
        Literal["m", "cm", "ft"] | None,
        Field(
            title="Unit of the levels",
            description="The unit of the peaks and the levels before. Needed unless it ends their "
            "columns' names, as in peak_ft.",
        ),
        Form(default="As the columns' names say", choices=UNIT_TITLES),
    ] = None,
    roles: Roles = None,
    columns: OwnColumns = None,
    units: Units = None,
    dem: OptionalDem = None,
    z_unit: ZUnit = None,
    layers: GaugeLayers = None,
    stations: Stations = None,
    tracks: Tracks = None,
    distances: Landmarks = None,
    context: Context,
) -> GaugeFeatures:
    """Describe each gauge in each event, at the gauge and over its watershed.

    Only gauges, and peaks or events, are needed; each other input adds features. A gauge may be any
    site on a river, even one that has never been gauged.
    """
    from overbank_flood.events.gauge_table import add_features
    from overbank_flood.events.peaks import in_events, join

    if (peaks is None) == (events is None):
        raise InputError("peaks", "give either peaks, or the names of events that have none yet")
    if events is not None:
        peaks = in_events(gauges, events)
    role_columns = {str(role): name for role, name in (roles or {}).items()}
    table = join(gauges, peaks, level_unit, role_columns, columns, context.note)
    sources = layers or {}, stations or {}, tracks, distances or {}
    return GaugeFeatures(add_features(table, units or {}, dem, z_unit, *sources, context))


class Transferred(NamedTuple):
    table: Annotated[
        Table | None,
        Field(
            description="A row for each storm, with the model's scores and those of the baseline. "
            "Absent if no peak was observed."
        ),
    ]
    estimates: Annotated[
        Features,
        Field(
            description="The estimate of each rise and peak, with its 90% interval, in metres. "
            "The inundate process takes it as levels."
        ),
    ]


@process(
    id="transfer",
    version="1.2.0",
    title="Apply a gauge model to other storms",
    group=groups.RAIN_AND_GAUGES,
)
def transfer(
    model: Annotated[
        Model,
        Field(title="Gauge model", description="A model, as the gauge-study process gives it."),
    ],
    samples: Annotated[
        Features,
        Field(
            title="Gauges in other storms",
            description="The gauges in other storms, as the gauge-features process gives them.",
        ),
    ],
    *,
    context: Context,
) -> Transferred:
    """Apply a gauge model, unchanged, to other storms.

    A storm needs no observed peaks, and a site no record. Where the level before is unknown, only
    the rise is estimated. A storm that it was trained on is marked, because its scores there
    flatter it.
    """
    from overbank_flood.events.level_scores import by_storm
    from overbank_flood.events.levels import RiseModel

    levels = RiseModel.open(model, context)
    estimates = levels.estimate(samples, context.note)
    scores = by_storm(estimates, levels.history.events, context.note)
    return Transferred(scores if len(scores) else None, estimates)
