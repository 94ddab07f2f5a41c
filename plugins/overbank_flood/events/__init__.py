"""Events: rain on a grid, maps that follow it, and water levels at gauges."""

from typing import Any

from overbank.api import Process, hookimpl
from overbank_flood.events import gauge_processes, rain_processes


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [
        rain_processes.interpolate,
        rain_processes.capacity_per_area,
        rain_processes.remap,
        gauge_processes.gauge_features,
        gauge_processes.transfer,
    ]
