"""The event study: train on some floods, and score on others."""

import datetime as dt
from typing import Annotated, Literal, NamedTuple

from overbank.api import (
    Context,
    Document,
    FactorName,
    Features,
    Field,
    InputError,
    LearnerName,
    Model,
    Page,
    Raster,
    Stack,
    Table,
    process,
)
from overbank_flood.modelling.inputs import Parameters
from overbank_flood.sampling.inputs import SEED, Seed, Surveyed
from overbank_flood.studies.recipes import RECIPES
from overbank_flood.studies.study import Simulated, Title
from overbank_flood.terrain import inputs as terrain
from overbank_flood.terrain.processes import factors


class EventStudy(NamedTuple):
    susceptibility: Annotated[
        Raster, Field(description="With rain, under the wettest event trained on")
    ]
    classes: Annotated[Raster, Field(description="1 very low to 5 very high")]
    scores: Annotated[Document, Field(description="The scores on events held out, and baselines")]
    table: Annotated[Table, Field(description="The same for each event that was held out")]
    model: Annotated[Model, Field(description="Fitted to every event that was not set aside")]
    report: Annotated[Page, Field(description="The map and its scores, as one page")]
    factors: Annotated[Stack | None, Field(description="With rain: the terrain, for remap")]


@process(id="event-study", version="1.0.0")
def event_study(
    dem: terrain.Dem,
    floods: Annotated[
        Features | None, Field(description="A record with dates or event names")
    ] = None,
    *,
    event: Annotated[
        str | None, Field(description="That column, if its name does not show it")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        Field(description="How to read 05/12/2015, if no date in the record settles it"),
    ] = None,
    events: Annotated[
        dict[str, Raster | Features] | None,
        Field(description="In place of floods: each event's record"),
    ] = None,
    rain: Annotated[
        dict[str, Raster | Features] | None,
        Field(description="Each event's rain: a raster or stations"),
    ] = None,
    test_events: Annotated[
        list[str] | None, Field(description="Events to set aside and score on")
    ] = None,
    test_from: Annotated[
        dt.date | None, Field(description="Set aside the events from this day on")
    ] = None,
    area: terrain.Area = None,
    surveyed: Surveyed = None,
    water: terrain.Water = None,
    layers: terrain.Layers = None,
    categorical: terrain.Categorical = None,
    continuous: terrain.Continuous = None,
    distances: terrain.Distances = None,
    z_unit: terrain.ZUnit = None,
    find_sea: terrain.FindSea = True,
    recipe: Annotated[
        Literal["default", "seoul"], Field(description="The set of defaults")
    ] = "default",
    names: Annotated[list[FactorName] | None, Field(description="Factors to derive")] = None,
    learner: Annotated[LearnerName | None, Field(description="The kind of model")] = None,
    parameters: Parameters = None,
    seed: Seed = SEED,
    title: Title = "Flood susceptibility, tested on other floods",
    simulated: Simulated = False,
    context: Context,
) -> EventStudy:
    """Train on some flood events and score on others; no event is ever on both sides.

    If none is set aside, the events are held out in turn. With rain for each event, the map
    follows the rain, and is scored beside one that does not.
    """
    from overbank_flood.events import records
    from overbank_flood.studies.event_report import event_report
    from overbank_flood.studies.steps import SUPPORTING
    from overbank_flood.studies.storms import Storms

    if (floods is None) == (events is None):
        raise InputError("floods", "give either floods or events")
    events = events or records.split(floods, event, date_order, context.note)
    if len(events) < 2:
        raise InputError("floods", "it must hold at least two events")
    if "rain" in (layers or ()):
        raise InputError("layers", "give rain under rain, one for each event")
    held = records.held_out(events, test_events, test_from)
    rain = records.by_event("rain", rain, events) if rain else {}
    plan = RECIPES[recipe].overridden(names=names, learner=learner, parameters=parameters)

    context.progress(0, "Deriving factors", until=0.2)
    supporting = [name for name in SUPPORTING if name not in plan.names]
    own = {
        "layers": layers,
        "categorical": categorical,
        "continuous": continuous,
        "distances": distances,
    }
    land = {"dem": dem, "water": water, "area": area, "z_unit": z_unit, "find_sea": find_sea}
    derived = context.run(factors, names=[*plan.names, *supporting], **land, **own).factors
    storms = Storms.of(derived, supporting, events, rain, surveyed, plan, seed, context)
    result = storms.study(held, simulated)
    report = event_report(title, result, derived["elevation"])
    maps = result.susceptibility, result.classes
    return EventStudy(
        *maps, result.scores, result.table, result.model, report, storms.land if rain else None
    )
