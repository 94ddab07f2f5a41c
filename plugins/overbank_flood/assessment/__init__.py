"""Assessment: which places and areas a map puts at risk, and how it compares with another."""

from typing import Any

from overbank.api import Process, hookimpl
from overbank_flood.assessment import processes


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [processes.assess, processes.polygons, processes.agreement, processes.explain_place]
