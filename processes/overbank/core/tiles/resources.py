"""What tiles may use: how large they are, where they run, and where their results are kept."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol

from overbank.core.errors import InputError
from overbank.core.memory import (
    available_memory,
    in_units,
    machine_memory,
    memory_budget,
    release_if_tight,
)
from overbank.core.tiles.scratch_arrays import CHUNK, NewArray, free_disk, on_disk

# Larger tiles are no quicker, so a large machine runs more of them at once.
SIDES = (4 * CHUNK, 2 * CHUNK, CHUNK)
# A tile's task may take this much for each of its cells.
WORKING_BYTES_PER_CELL = 64
# What libraries and tables take: while water is routed, and while a study learns.
OTHER_BYTES = 500 * 2**20, 1000 * 2**20

_thread = threading.local()


class Scheduler(Protocol):
    def __call__[Item, Result](
        self, task: Callable[[Item], Result], items: Sequence[Item], finished: Callable[[], None]
    ) -> list[Result]:
        """Return `task(item)` for each item, and call `finished` as each one ends."""


def on_threads[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], finished: Callable[[], None]
) -> list[Result]:
    """Run the tasks on Dask's threads, as many at once as the cores and the budget allow."""
    from dask.threaded import get

    def run(item: Item) -> Result:
        result = task(item)
        finished()
        return result

    graph = {("tile", place): (partial(run, item),) for place, item in enumerate(items)}
    # If one task fails, leaving the pool waits for the others, which may still be writing.
    with ThreadPoolExecutor(min(cores(), _tasks_that_fit(tile_side()))) as pool:
        return list(get(graph, list(graph), pool=pool))


@dataclass(frozen=True)
class Resources:
    scheduler: Scheduler = on_threads
    scratch: NewArray = on_disk
    free_scratch: Callable[[], float] = free_disk
    """Returns the bytes that are free where `scratch` makes its arrays."""
    worker_bytes: float = math.inf
    """The memory that one task may take on a cluster's smallest worker."""
    side: int | None = None
    """If this is set, every grid is cut into tiles of this side, whether it fits or not."""


_current = [Resources()]

progress: ContextVar[Callable[[float], None]] = ContextVar("progress", default=lambda _: None)
"""Told the share of its tiles that a pass over a grid has finished. Each pass ends with a 1."""


_disk_allowed: ContextVar[float | None] = ContextVar("disk_allowed", default=None)


def current() -> Resources:
    return _current[-1]


@contextmanager
def using(**changes: Any) -> Iterator[None]:
    """Change the `Resources` of this whole process, as its memory is shared by all its threads."""
    _current.append(replace(current(), **changes))
    try:
        yield
    finally:
        _current.pop()


def tile_side() -> int:
    """The side of a tile in cells. It does not change during a run, and changes no result."""
    sides = (side for side in SIDES if side**2 * WORKING_BYTES_PER_CELL <= current().worker_bytes)
    fitting = (side for side in sides if _tasks_that_fit(side) >= min(cores(), 2))
    return getattr(_thread, "side", None) or current().side or next(fitting, CHUNK)


def fits(shape: tuple[int, ...], bytes_per_cell: float) -> bool:
    """Whether work that takes this much for each cell can treat the whole grid as one tile."""
    if side := current().side:
        return max(shape) <= side
    cells = shape[0] * shape[1]
    # Kernels number a tile's cells in 32 bits.
    if cells <= CHUNK**2 or cells >= 2**31:
        return cells <= CHUNK**2
    if not bytes_per_cell:
        return True
    return cells * bytes_per_cell + _other_bytes() / 2 < 0.9 * available_memory()


@contextmanager
def estimating_disk_once() -> Iterator[None]:
    """Let a run's estimate of disk stand for its later steps, unless one of them needs more.

    Those steps find less free, but only by what the estimate had allowed for.
    """
    token = _disk_allowed.set(0)
    try:
        yield
    finally:
        _disk_allowed.reset(token)


def require_disk(name: str, shape: tuple[int, ...], bytes_per_cell: float) -> None:
    """Refuse the input `name` if the files of work on a grid of this shape would not fit."""
    needed, allowed = shape[0] * shape[1] * bytes_per_cell, _disk_allowed.get()
    if needed <= (allowed or 0):
        return
    if needed > (free := current().free_scratch()):
        raise InputError(
            name,
            f"{shape[0]:,} x {shape[1]:,} cells need about {in_units(needed)} of disk, and "
            f"{in_units(free)} is free. Make room, clip the raster or resample it to larger cells.",
        )
    if allowed is not None:
        _disk_allowed.set(needed)


def cores() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` if that is set."""
    from dask.system import CPU_COUNT

    return int(os.environ.get("NUMBA_NUM_THREADS") or CPU_COUNT)


def in_tile_task() -> bool:
    """Whether this thread runs one of many tiles, which keep the other cores busy."""
    return getattr(_thread, "side", None) is not None


def run_tasks[Item, Result](task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `task(item)` for each item, as Dask tasks if there are several.

    A task may run twice, or on another machine. So it must pickle, and it must change nothing
    except a scratch array.
    """
    if len(items) < 2 or in_tile_task():
        return [task(item) for item in items]
    release_if_tight()
    tell, lock, done = progress.get(), threading.Lock(), iter(range(1, len(items)))

    def finished() -> None:
        with lock:
            tell(next(done, len(items)) / len(items))

    return current().scheduler(partial(as_tile_task, task, tile_side()), items, finished)


def as_tile_task[Item, Result](task: Callable[[Item], Result], side: int, item: Item) -> Result:
    """Run a task on one core, with the tiles of its own run, whatever machine this is."""
    outer, _thread.side = getattr(_thread, "side", None), side
    try:
        return task(item)
    finally:
        _thread.side = outer


def _tasks_that_fit(side: int) -> int:
    return max(int((_all_bytes() - _other_bytes()) / (side**2 * WORKING_BYTES_PER_CELL)), 1)


def _other_bytes() -> float:
    """Tiles get only half of what is over the least, until the most has been set aside."""
    least, most = OTHER_BYTES
    return min(max((least + _all_bytes()) / 2, least), most)


def _all_bytes() -> float:
    return min(memory_budget(), _free_at_first())


@cache
def _free_at_first() -> int:
    return machine_memory()
