"""What runs on a Dask worker: one part of a job's shared work."""

import ctypes
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from overbank.core.tiles.resources import as_tile_task
from overbank.engine.registry import installed
from overbank.engine.runner import Runner, Step
from overbank.engine.workers.parcels import Parcel
from overbank.formats.sandbox import confine_gdal

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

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

    worker = str(get_worker().name)
    try:
        with _opening:
            step, function, items = work.opened
        result = Parcel.of(as_tile_task(function, work.tile_side, items[part]), work.most_bytes)
    except Exception as error:
        return f"{worker} failed with {error!r}"
    return Answer(result, list(step.notes) if step else [], worker)


@cache
def _prepare_worker() -> None:
    confine_gdal()
    warnings.filterwarnings("ignore", module="zarrs")
    # Dask has glibc give back every array's memory at once, so each new one starts with page
    # faults. These are the highest values that glibc would reach by itself.
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 64 * 2**20)
