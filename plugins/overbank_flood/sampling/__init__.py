"""Sampling: from a flood record to labelled cells."""

from typing import Any

from overbank.api import Process, Sampler, hookimpl
from overbank_flood.sampling import processes, samplers


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [processes.frequency_ratio, processes.sample, processes.screen]


@hookimpl
def overbank_samplers() -> list[Sampler]:
    return samplers.SAMPLERS
