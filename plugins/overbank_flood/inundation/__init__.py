"""Inundation: how deep a flood is, from its outline or from levels on its rivers."""

from typing import Any

from overbank.api import Process, hookimpl
from overbank_flood.inundation import processes


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [processes.depth, processes.inundate]
