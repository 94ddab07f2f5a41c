"""A call of a job's plan, as sent to a worker, and how it reports into the job's record."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from overbank.api import OverbankError
from overbank.engine.plan import Call
from overbank.engine.records.holdings import Holdings
from overbank.engine.records.queue import Claim, Queue, Report
from overbank.engine.registry import installed
from overbank.engine.runner import Listener
from overbank.engine.workers.deployment import Deployment
from overbank.store.manifest import Record
from overbank.store.reference import result_folder

SECONDS_BETWEEN_REPORTS = 0.25


class WithdrawnError(OverbankError):
    """The job has ended, or another attempt has taken it over."""


@dataclass(frozen=True)
class Place:
    """Where a task finds itself."""

    worker: str
    address: str
    scheduler: str
    scratch: Path


class Task(Protocol):
    @property
    def deployment(self) -> Deployment: ...

    @property
    def claim(self) -> Claim: ...

    def run(self, place: Place, given: Any) -> Any:
        """In a child process. `given` is whatever Dask has brought from other tasks."""


@dataclass(frozen=True)
class CallTask:
    deployment: Deployment
    claim: Claim
    number: int
    call: Call
    shares: bool
    """Whether other workers have cores of their own, and so can help."""

    def __repr__(self) -> str:
        return f"<{self.call.process} of job {self.claim.job}>"

    def run(self, place: Place, given: dict[int, str]) -> str | None:
        from overbank.engine.calls import run_call
        from overbank.engine.runner import Runner
        from overbank.engine.workers.helpers import Helpers
        from overbank.store.results import Store

        shelf = self.deployment.shelf(place.scratch)
        recorder = Recorder(self, Holdings(self.deployment.sessions(), shelf), place.worker)
        runner = Runner(store=Store(shelf), listener=recorder, owner=self.claim.owner)
        if self.shares:
            runner.helpers = Helpers(self.deployment, self.claim, place)
        with recorder:
            return run_call(runner, self.call, given).record.key


class Recorder(Listener):
    """Writes at the start and the end, and at most every so often between."""

    def __init__(self, task: CallTask, holdings: Holdings, worker: str) -> None:
        self.task = task
        self.holdings = holdings
        self.worker = worker
        self.queue = Queue(holdings.sessions)
        self.report = Report(versions=installed().versions)
        self.message = "Reading the inputs"
        self.changed, self.ended = threading.Event(), threading.Event()
        self.writer = threading.Thread(target=self._keep_writing)

    def __enter__(self) -> None:
        if not self._write():
            raise WithdrawnError
        self.writer.start()

    def __exit__(self, failure: object, *_: object) -> None:
        self.ended.set()
        self.writer.join()
        self.report.progress = self.report.progress if failure else 1
        self._write()

    def progress(self, done: float, message: str) -> None:
        self.report.progress, self.message = max(done, self.report.progress), message
        self.changed.set()

    def note(self, message: str) -> None:
        self.report.notes.append(message)
        self.changed.set()

    def step(self, record: Record) -> None:
        if self.report.record is None:
            self.report.record = record
        record.workers = record.workers or [self.worker]
        self.changed.set()

    def using(self, keys: Sequence[str]) -> None:
        claim = self.task.claim
        self.holdings.hold([result_folder(key) for key in keys], claim.owner, claim.job)

    def _keep_writing(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_REPORTS):
            if self.changed.is_set():
                self.changed.clear()
                self._write()

    def _write(self) -> bool:
        return self.queue.report(self.task.claim, self.task.number, self.report, self.message)
