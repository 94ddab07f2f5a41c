"""Flood susceptibility mapping: one function for each process.

Each takes paths or values in memory, returns a named tuple, and stores nothing.
"""

from overbank_flood.modelling.processes import classify, predict, train
from overbank_flood.sampling.processes import sample
from overbank_flood.studies.demo import demo
from overbank_flood.studies.study import study
from overbank_flood.terrain.processes import factors, flow, hand, nhand, water_from_map, watersheds
from overbank_flood.validation.processes import cross_validate, validate

__all__ = [
    "classify",
    "cross_validate",
    "demo",
    "factors",
    "flow",
    "hand",
    "nhand",
    "predict",
    "sample",
    "study",
    "train",
    "validate",
    "water_from_map",
    "watersheds",
]
