"""Sharing a job's tiles and folds with a cluster's workers.

The job's process works through the parts from the first, and the workers from the last. It never
waits for them: it computes any part that has not come back by the time that it gets there. So a
full cluster cannot deadlock, and a lost worker or scheduler costs only time.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any

from overbank.core.memory import available_memory
from overbank.core.tiles.resources import on_threads, tile_side
from overbank.engine.registry import installed
from overbank.engine.runner import Step
from overbank.engine.workers.cluster import Cluster
from overbank.engine.workers.parcels import Parcel
from overbank.engine.workers.remote import Answer, Work, compute

logger = logging.getLogger("overbank")

# Work that ends sooner than this, or that is larger than this to send, is not worth sharing.
SECONDS_BEFORE_SHARING, MAX_BYTES = 0.3, 256 * 2**20
SECONDS_BETWEEN_LOOKS, SECONDS_BEFORE_RETRY = 0.02, 1
TASKS_PER_THREAD = 2


class NotSharedError(Exception):
    """The workers cannot do this work, and trying again would not help."""


@dataclass(frozen=True)
class WorkSharing:
    cluster: Cluster
    helped_by: Callable[[str], None]
    """Called with a worker's name when a result of its is used."""

    def schedule[Item, Result](
        self, task: Callable[[Item], Result], items: Sequence[Item], finished: Callable[[], None]
    ) -> list[Result]:
        """The `Scheduler` of a job's tiles."""
        parts = range(len(items))
        # Dask's threads take their tasks in an order of their own, so each takes the next part.
        in_order = iter(parts)
        with self.share(None, task, items, finished) as result:
            done = on_threads(lambda _: (part := next(in_order), result(part)), parts, lambda: None)
        return [each for _, each in sorted(done, key=itemgetter(0))]

    @contextmanager
    def share[Item, Result](
        self,
        step: Step | None,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        finished: Callable[[], None] = lambda: None,
    ) -> Iterator[Callable[[int], Result]]:
        work = SharedWork(self, step, function, items, finished)
        threading.Thread(target=work.offer, daemon=True).start()
        try:
            yield work.result
        finally:
            work.ended.set()


@dataclass
class SharedWork:
    sharing: WorkSharing
    step: Step | None
    function: Callable[[Any], Any]
    items: Sequence[Any]
    finished: Callable[[], None]
    taken: set[int] = field(default_factory=set)
    """The parts that the job's own process has come to."""
    answers: dict[int, Answer] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    ended: threading.Event = field(default_factory=threading.Event)

    def result(self, part: int) -> Any:
        with self.lock:
            self.taken.add(part)
            answer = self.answers.pop(part, None)
        if answer is None:
            result = self.function(self.items[part])
            self.finished()
            return result
        try:
            result = answer.result.open(self.step)
        except Exception:
            return self.function(self.items[part])
        if self.step:
            for message in answer.notes:
                self.step.note(message)
        self.sharing.helped_by(answer.worker)
        return result

    def offer(self) -> None:
        """Keep the workers supplied until the work ends, through any loss of them."""
        pause, work = SECONDS_BEFORE_SHARING, None
        while not self.ended.wait(pause) and any(True for _ in self._left()):
            pause = SECONDS_BEFORE_RETRY
            try:
                if self.sharing.cluster.threads:
                    self._supply(work := work or self._packed())
            except NotSharedError as error:
                if not self.ended.is_set():
                    logger.warning("Some work stays in the job's own process: %s", error)
                return
            except Exception as error:
                logger.warning("The cluster dropped some work: %r", error)

    def _left(self) -> Iterator[int]:
        parts = reversed(range(len(self.items)))
        return (part for part in parts if part not in self.taken and part not in self.answers)

    def _packed(self) -> Work:
        most = min(MAX_BYTES, available_memory() / 4)
        try:
            parcel = Parcel.of((self.function, self.items), most)
        except Exception as error:
            raise NotSharedError(repr(error)) from None
        process = self.step.process.id if self.step else None
        return Work(parcel, process, installed().plugins, tile_side(), most)

    def _supply(self, work: Work) -> None:
        cluster, left, held = self.sharing.cluster, self._left(), 0
        sent = cluster.client.scatter(work, broadcast=True, hash=False)
        # Dask withdraws a task once its future is dropped, or this process dies.
        futures: dict[int, Any] = {}
        while not self.ended.is_set():
            for part in islice(left, max(TASKS_PER_THREAD * cluster.threads - len(futures), 0)):
                futures[part] = cluster.client.submit(compute, sent, part, pure=False)
            if not futures:
                return
            self.ended.wait(SECONDS_BETWEEN_LOOKS)
            for part in [part for part, each in futures.items() if each.done()]:
                held += self._receive(part, futures.pop(part))
            if held > work.most_bytes:
                raise NotSharedError("the workers' results are too large to hold")

    def _receive(self, part: int, future: Any) -> int:
        """Keep a worker's answer, and return its size."""
        # `compute` raises nothing, so this is a task that has killed several workers in turn.
        answer = repr(future.exception()) if future.status == "error" else future.result()
        if isinstance(answer, str):
            raise NotSharedError(answer)
        with self.lock:
            if part not in self.taken:
                self.answers[part] = answer
                self.finished()
        return len(answer.result.pickled)
