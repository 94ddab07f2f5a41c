"""Letting a cluster's idle workers compute parts of a step.

The step works through its parts from the first, and other workers from the last. The step never
waits for them: it computes any part that is unfinished or has failed. So a full cluster cannot
deadlock, and losing another worker loses no result.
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

from overbank.engine.database.queue import Claim
from overbank.engine.runner import Runner, Step
from overbank.engine.workers.deployment import Deployment
from overbank.engine.workers.tasks import WorkerInfo

logger = logging.getLogger("overbank")

# Work that ends sooner than this, or that is larger than this to send, is not worth sharing.
SECONDS_BEFORE_SHARING, MAX_BYTES = 0.3, 256 * 2**20


@dataclass(frozen=True)
class PartTask:
    deployment: Deployment
    claim: Claim
    process: str
    part: int

    def run(self, worker: WorkerInfo, given: bytes) -> tuple[bytes, list[str], str]:
        step, function, items = _unpacked(given, self.process)
        return _packed(function(items[self.part])), step.notes, worker.name


@dataclass(frozen=True)
class WorkSharing:
    deployment: Deployment
    claim: Claim
    worker: WorkerInfo

    @contextmanager
    def __call__[Item, Result](
        self, step: Step, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Callable[[int], Result]]:
        work = SharedWork(self, step, function, items)
        timer = threading.Timer(SECONDS_BEFORE_SHARING, work.make)
        timer.start()
        try:
            yield work.result
        finally:
            timer.cancel()
            timer.join()
            work.futures.clear()


@dataclass
class SharedWork:
    sharing: WorkSharing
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
            logger.warning("%s continues without other workers: %r", self.step.process.id, error)

    def _submit(self) -> None:
        from overbank.engine.workers.supervisor import supervise

        sharing = self.sharing
        client = _client(sharing.worker.scheduler)
        others = [address for address in client.nthreads() if address != sharing.worker.address]
        if not others or len(self.taken) == len(self.items):
            return
        packed = _packed((self.function, self.items))
        shared = client.scatter(packed, workers=others, broadcast=True, hash=False)
        for part in reversed(range(len(self.items))):
            if part not in self.taken:
                task = PartTask(sharing.deployment, sharing.claim, self.step.process.id, part)
                # The priority is below any job's, so that shared work never delays a job for long.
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
    """Pickles everything except the context, which the receiving side replaces with its own."""

    def persistent_id(self, value: object) -> str | None:
        return "context" if isinstance(value, Step) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, step: Step) -> None:
        super().__init__(io.BytesIO(packed))
        self.step = step

    def persistent_load(self, _: Any) -> Step:
        return self.step


class _BoundedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MAX_BYTES:
            raise OverflowError("its parts are too large to send")
        return super().write(data)


def _packed(value: object) -> bytes:
    _Pickler(buffer := _BoundedBuffer()).dump(value)
    return buffer.getvalue()


@lru_cache(maxsize=1)
def _unpacked(packed: bytes, process: str) -> tuple[Step, Callable[[Any], Any], Sequence[Any]]:
    runner = Runner()
    step = Step(runner, runner.registry.find(process), None)
    function, items = _Unpickler(packed, step).load()
    return step, function, items
