"""Terrain: flow, height above drainage, and the factors that a model learns from."""

from typing import Any

from overbank.api import Factor, Process, hookimpl
from overbank_flood.terrain import catalogue, processes


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [
        processes.flow,
        processes.hand,
        processes.nhand,
        processes.water_from_map,
        processes.factors,
        processes.watersheds,
    ]


@hookimpl
def overbank_factors() -> list[Factor]:
    return catalogue.FACTORS
