"""Flood susceptibility mapping: one function for each process.

Each takes paths or values in memory, returns a named tuple, and stores nothing.
"""

from overbank_flood.modelling.processes import classify, explain, predict, train
from overbank_flood.sampling.processes import frequency_ratio, sample, screen
from overbank_flood.studies.demo import demo
from overbank_flood.studies.nhand_study import nhand_study
from overbank_flood.studies.study import study
from overbank_flood.terrain.processes import factors, flow, hand, nhand, water_from_map, watersheds
from overbank_flood.validation.processes import compare, cross_validate, exposure, spread, validate

__all__ = [
    "classify",
    "compare",
    "cross_validate",
    "demo",
    "explain",
    "exposure",
    "factors",
    "flow",
    "frequency_ratio",
    "hand",
    "nhand",
    "nhand_study",
    "predict",
    "sample",
    "screen",
    "spread",
    "study",
    "train",
    "validate",
    "water_from_map",
    "watersheds",
]
