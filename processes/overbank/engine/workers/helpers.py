"""Letting a cluster's idle workers help with parts of a step.

The step works through its parts from the front, and helpers from the back. It never waits for a
helper: a part that is unfinished, or has failed, it does itself. So a full cluster cannot deadlock,
and a helper's death costs nothing.
"""

import io
import logging
import pickle
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import cloudpickle

from overbank.engine.records.queue import Claim
from overbank.engine.runner import Runner, Step
from overbank.engine.workers.deployment import Deployment
from overbank.engine.workers.tasks import Place

logger = logging.getLogger("overbank")

# Work that is over sooner, or that would take more sending, is not worth sharing.
SECONDS_ALONE, MOST_BYTES = 0.3, 256 * 2**20


@dataclass(frozen=True)
class PartTask:
    deployment: Deployment
    claim: Claim
    process: str
    part: int

    def run(self, place: Place, given: bytes) -> tuple[bytes, list[str], str]:
        step, function, items = _unpacked(given, self.process)
        return _packed(function(items[self.part])), step.notes, place.worker


@dataclass(frozen=True)
class Helpers:
    deployment: Deployment
    claim: Claim
    place: Place

    @contextmanager
    def __call__[Item, Result](
        self, step: Step, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Callable[[int], Result]]:
        offer = Offer(self, step, function, items)
        timer = threading.Timer(SECONDS_ALONE, offer.make)
        timer.start()
        try:
            yield offer.result
        finally:
            timer.cancel()
            timer.join()
            offer.futures.clear()


@dataclass
class Offer:
    helpers: Helpers
    step: Step
    function: Callable[[Any], Any]
    items: Sequence[Any]
    taken: set[int] = field(default_factory=set)
    futures: dict[int, Any] = field(default_factory=dict)
    """Dask withdraws a task once its future is dropped."""

    def result(self, part: int) -> Any:
        self.taken.add(part)
        if (done := self._done_elsewhere(part)) is None:
            return self.function(self.items[part])
        packed, notes, worker = done
        for message in notes:
            self.step.note(message)
        if worker not in self.step.record.workers:
            self.step.record.workers.append(worker)
        return _Unpickler(packed, self.step).load()

    def make(self) -> None:
        try:
            self._submit()
        except Exception as error:
            logger.warning("%s goes on without helpers: %r", self.step.process.id, error)

    def _submit(self) -> None:
        from overbank.engine.workers.supervisor import supervise

        helpers = self.helpers
        client = _client(helpers.place.scheduler)
        others = [address for address in client.nthreads() if address != helpers.place.address]
        if not others or len(self.taken) == len(self.items):
            return
        packed = _packed((self.function, self.items))
        shared = client.scatter(packed, workers=others, broadcast=True, hash=False)
        for part in reversed(range(len(self.items))):
            if part not in self.taken:
                task = PartTask(helpers.deployment, helpers.claim, self.step.process.id, part)
                # Below any job, so that helping never keeps one waiting long.
                settings = {"workers": others, "priority": part - len(self.items)}
                key = f"part-{secrets.token_hex(8)}"
                self.futures[part] = client.submit(supervise, task, shared, key=key, **settings)

    def _done_elsewhere(self, part: int) -> tuple[bytes, list[str], str] | None:
        future = self.futures.pop(part, None)
        if future is not None and future.status == "finished":
            with suppress(Exception):
                done = future.result(timeout=10)
                return done if isinstance(done, tuple) else None
        return None


@cache
def _client(scheduler: str) -> Any:
    from distributed import Client

    return Client(scheduler, set_as_default=False, timeout=10)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out the context, for which the other side has its own."""

    def persistent_id(self, value: object) -> str | None:
        return "context" if isinstance(value, Step) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, step: Step) -> None:
        super().__init__(io.BytesIO(packed))
        self.step = step

    def persistent_load(self, _: Any) -> Step:
        return self.step


class _Bounded(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MOST_BYTES:
            raise OverflowError("its parts are too large to send")
        return super().write(data)


def _packed(value: object) -> bytes:
    _Pickler(buffer := _Bounded()).dump(value)
    return buffer.getvalue()


@lru_cache(maxsize=1)
def _unpacked(packed: bytes, process: str) -> tuple[Step, Callable[[Any], Any], Sequence[Any]]:
    runner = Runner()
    step = Step(runner, runner.registry.find(process), None)
    function, items = _Unpickler(packed, step).load()
    return step, function, items
