"""Modelling: fitting a model to samples, mapping with it, and classing the map."""

from typing import Any

from overbank.api import Learner, Process, hookimpl
from overbank_flood.modelling import learners, processes


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [
        processes.train,
        processes.predict,
        processes.explain,
        processes.classify,
    ]


@hookimpl
def overbank_learners() -> list[Learner]:
    return learners.LEARNERS
