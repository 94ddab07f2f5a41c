"""The processes on gauges. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, Model, Table, process
from overbank_flood.events.inputs import (
    GaugeLayers,
    Gauges,
    Landmarks,
    LevelUnit,
    OptionalDem,
    OwnColumns,
    Peaks,
    Roles,
    Stations,
    Tracks,
    Units,
)
from overbank_flood.terrain.inputs import ZUnit


class GaugeFeatures(NamedTuple):
    samples: Annotated[
        Features,
        Field(
            description="A row for each gauge and event, with its features, and its peak, level "
            "before and rise in metres."
        ),
    ]


@process(id="gauge-features", version="1.0.0", title="Features of gauges in each event")
def gauge_features(
    gauges: Gauges,
    peaks: Peaks,
    *,
    level_unit: LevelUnit,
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

    Only gauges and peaks are needed; each other input adds features.
    """
    from overbank_flood.events.gauge_table import add_features
    from overbank_flood.events.peaks import join

    role_columns = {str(role): name for role, name in (roles or {}).items()}
    table = join(gauges, peaks, level_unit, role_columns, columns, context.note)
    sources = layers or {}, stations or {}, tracks, distances or {}
    return GaugeFeatures(add_features(table, units or {}, dem, z_unit, *sources, context))


class Transferred(NamedTuple):
    table: Annotated[
        Table,
        Field(
            description="A row for each storm, with the model's scores and those of the baseline."
        ),
    ]
    estimates: Annotated[
        Features, Field(description="The estimate of each peak and its 90% interval, in metres.")
    ]


@process(id="transfer", version="1.0.0", title="Apply a gauge model to other storms")
def transfer(
    model: Annotated[Model, Field(description="A model, as the gauge-study process gives it.")],
    samples: Annotated[
        Features,
        Field(description="The gauges in other storms, as the gauge-features process gives them."),
    ],
    *,
    context: Context,
) -> Transferred:
    """Apply a gauge model, unchanged, to other storms.

    A storm that it was trained on is marked, because its scores there flatter it.
    """
    from overbank_flood.events.level_scores import by_storm
    from overbank_flood.events.levels import RiseModel

    levels = RiseModel.open(model, context)
    estimates = levels.estimate(samples, context.note)
    return Transferred(by_storm(estimates, levels.history.events, context.note), estimates)
