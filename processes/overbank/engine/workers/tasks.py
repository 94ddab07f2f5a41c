"""The task that runs one call of a plan on a worker, and records its progress in the database."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from overbank.core.errors import OverbankError
from overbank.engine.database.queue import Claim, Queue, Report
from overbank.engine.database.retention import Retention
from overbank.engine.plan import Call
from overbank.engine.registry import installed
from overbank.engine.runner import Listener
from overbank.engine.workers.deployment import Deployment
from overbank.store.manifest import StepRecord
from overbank.store.reference import result_folder

SECONDS_BETWEEN_REPORTS = 0.25


class ClaimLostError(OverbankError):
    """The job has ended, or another attempt has taken it over."""


@dataclass(frozen=True)
class WorkerInfo:
    """The Dask worker on which a task runs."""

    name: str
    address: str
    scheduler: str
    scratch: Path


class Task(Protocol):
    @property
    def deployment(self) -> Deployment: ...

    @property
    def claim(self) -> Claim: ...

    def run(self, worker: WorkerInfo, given: Any) -> Any:
        """Run in a child process. `given` holds the results of the tasks that this one needs."""


@dataclass(frozen=True)
class CallTask:
    deployment: Deployment
    claim: Claim
    number: int
    call: Call
    shares: bool
    """Whether to share work, which pays only if other workers have cores of their own."""
    restores: str | None

    def __repr__(self) -> str:
        return f"<{self.call.process} of job {self.claim.job}>"

    def run(self, worker: WorkerInfo, given: dict[int, str]) -> str | None:
        from overbank.engine.calls import run_call
        from overbank.engine.runner import Runner
        from overbank.engine.workers.work_sharing import WorkSharing
        from overbank.store.results import Store

        backend = self.deployment.backend(worker.scratch)
        recorder = ProgressRecorder(
            self, Retention(self.deployment.sessions(), backend), worker.name
        )
        runner = Runner(store=Store(backend), listener=recorder, owner=self.claim.owner)
        runner.restores = self.restores
        if self.shares:
            runner.share = WorkSharing(self.deployment, self.claim, worker)
        with recorder:
            return run_call(runner, self.call, given).record.key


class ProgressRecorder(Listener):
    """Writes a call's progress to its job's row: at the start, at the end, and periodically."""

    def __init__(self, task: CallTask, retention: Retention, worker: str) -> None:
        self.task = task
        self.retention = retention
        self.worker = worker
        self.queue = Queue(retention.sessions)
        self.report = Report(versions=installed().versions)
        self.message = "Reading the inputs"
        self.changed, self.ended = threading.Event(), threading.Event()
        self.writer = threading.Thread(target=self._keep_writing)

    def __enter__(self) -> None:
        if not self._write():
            raise ClaimLostError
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

    def step(self, record: StepRecord) -> None:
        if self.report.record is None:
            self.report.record = record
        record.workers = record.workers or [self.worker]
        self.changed.set()

    def using(self, keys: Sequence[str]) -> None:
        claim = self.task.claim
        self.retention.hold([result_folder(key) for key in keys], claim.owner, claim.job)

    def _keep_writing(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_REPORTS):
            if self.changed.is_set():
                self.changed.clear()
                self._write()

    def _write(self) -> bool:
        return self.queue.report(self.task.claim, self.task.number, self.report, self.message)
