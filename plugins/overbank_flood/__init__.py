"""Flood susceptibility mapping: one function for each process.

Each takes paths or values in memory, returns a named tuple, and stores nothing.
"""

from overbank_flood.assessment.processes import agreement, assess, explain_place, polygons
from overbank_flood.events.gauge_processes import gauge_features, transfer
from overbank_flood.events.rain_processes import capacity_per_area, interpolate, remap
from overbank_flood.inundation.processes import depth, inundate
from overbank_flood.modelling.processes import classify, explain, predict, train
from overbank_flood.sampling.processes import frequency_ratio, sample, screen
from overbank_flood.studies.demo import demo
from overbank_flood.studies.event_study import event_study
from overbank_flood.studies.gauge_study import gauge_study
from overbank_flood.studies.nhand_study import nhand_study
from overbank_flood.studies.study import study
from overbank_flood.terrain.processes import factors, flow, hand, nhand, water_from_map, watersheds
from overbank_flood.validation.processes import (
    change,
    compare,
    cross_validate,
    exposure,
    spread,
    validate,
)

__all__ = [
    "agreement",
    "assess",
    "capacity_per_area",
    "change",
    "classify",
    "compare",
    "cross_validate",
    "demo",
    "depth",
    "event_study",
    "explain",
    "explain_place",
    "exposure",
    "factors",
    "flow",
    "frequency_ratio",
    "gauge_features",
    "gauge_study",
    "hand",
    "interpolate",
    "inundate",
    "nhand",
    "nhand_study",
    "polygons",
    "predict",
    "remap",
    "sample",
    "screen",
    "spread",
    "study",
    "train",
    "transfer",
    "validate",
    "water_from_map",
    "watersheds",
]
