"""What runs on a Dask worker: one part of a job's shared work."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf
from typing import Any, NamedTuple

import psutil

from overbank.core.allocator import release_freed_memory, reuse_freed_memory
from overbank.core.tiles.resources import as_tile_task
from overbank.engine.registry import installed
from overbank.engine.runner import Runner, Step
from overbank.engine.workers.parcels import Parcel
from overbank.formats.sandbox import confine_gdal

_opening = threading.Lock()


class Answer(NamedTuple):
    result: Parcel
    notes: list[str]
    worker: str


@dataclass
class Work:
    """A function and all its items. Each worker is sent this once, and unpickles it once."""

    parcel: Parcel
    process: str | None
    """The process whose context the function may use."""
    plugins: dict[str, str]
    tile_side: int
    most_bytes: float

    def __reduce__(self) -> tuple[Any, ...]:
        return Work, (self.parcel, self.process, self.plugins, self.tile_side, self.most_bytes)

    @cached_property
    def opened(self) -> tuple[Step | None, Callable[[Any], Any], Sequence[Any]]:
        _prepare_worker()
        if installed().plugins != self.plugins:
            raise ImportError(f"it has the plugins {installed().plugins}, not {self.plugins}")
        step = Step(Runner(), installed().find(self.process), None) if self.process else None
        function, items = self.parcel.open(step)
        return step, function, items


def compute(work: Work, part: int) -> Answer | str:
    """Return a part's result, or why there is none. Dask would log an error with its inputs."""
    from distributed import get_worker

    worker = get_worker()
    try:
        with _opening:
            step, function, items = work.opened
        result = Parcel.of(as_tile_task(function, work.tile_side, items[part]), work.most_bytes)
    except Exception as error:
        return f"{worker.name} failed with {error!r}"
    finally:
        # Dask pauses a worker near its limit, and would wait for ever for this memory to come back.
        if psutil.Process().memory_info().rss > (worker.memory_manager.memory_limit or inf) / 2:
            release_freed_memory()
    return Answer(result, list(step.notes) if step else [], str(worker.name))


@cache
def _prepare_worker() -> None:
    confine_gdal()
    reuse_freed_memory()
