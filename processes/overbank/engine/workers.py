"""Running jobs on Dask workers, which report into the job records."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from distributed import Client, KilledWorker, LocalCluster

from overbank.api import InputError, OverbankError
from overbank.engine.jobs import Jobs, now
from overbank.engine.registry import installed
from overbank.engine.runner import Listener, Runner
from overbank.store.results import Store

logger = logging.getLogger("overbank")

SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Workspace:
    """Where the store and the job records are: all that a worker needs to be told."""

    folder: Path

    @cache  # noqa: B019 - a process has one workspace, for as long as it lives
    def open(self) -> tuple[Store, Jobs]:
        store = Store(self.folder / "store")
        return store, Jobs(sql.URL.create("sqlite", database=str(self.folder / "jobs.sqlite")))


@dataclass(frozen=True)
class Workers:
    client: Client
    workspace: Workspace

    async def run(self, job: str, process: str, inputs: dict[str, Any]) -> None:
        """Return once the job's record says that it has succeeded or failed."""
        task = Task(self.workspace, job, process, inputs)
        try:
            await self.client.submit(task.run, key=job)
        except Exception as error:
            logger.exception("Job %s was lost", job)
            killed = "The worker died while running this job; it may have run out of memory."
            message = killed if isinstance(error, KilledWorker) else "The job could not be run."
            self.workspace.open()[1].fail(job, message)


@asynccontextmanager
async def start(workspace: Workspace, count: int) -> AsyncIterator[Workers]:
    """Start worker processes on loopback."""
    local = LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard the scheduler answers HTTP, by default on every interface.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        # Dask would give each worker an equal share, but one large job may fairly need it all.
        memory_limit=0,
        silence_logs=logging.ERROR,
        asynchronous=True,
    )
    async with AsyncExitStack() as stack:
        cluster = await stack.enter_async_context(local)
        client = Client(cluster, asynchronous=True, set_as_default=False)
        yield Workers(await stack.enter_async_context(client), workspace)


@dataclass(frozen=True)
class Task:
    """One job, as sent to a worker."""

    workspace: Workspace
    job: str
    process: str
    inputs: dict[str, Any]

    def run(self) -> None:
        store, jobs = self.workspace.open()
        jobs.update(self.job, status="running", started=now(), message="Reading the inputs")
        runner = Runner(installed(), store, Recorder(jobs, self.job))
        try:
            key = runner.run(runner.registry.processes[self.process], self.inputs).key
        except OverbankError as error:
            jobs.fail(self.job, str(error), bad_input=isinstance(error, InputError))
        except Exception as error:
            logger.exception("Job %s failed", self.job)
            # The error's own text may hold paths, which are not for clients.
            jobs.fail(self.job, f"Internal error ({type(error).__name__}); see the server's log.")
        else:
            done = {"status": "successful", "progress": 100, "message": "Done"}
            jobs.update(self.job, result=key, finished=now(), **done)


class Recorder(Listener):
    def __init__(self, jobs: Jobs, job: str) -> None:
        self.jobs = jobs
        self.job = job
        self.notes: list[str] = []
        self.steps: list[dict[str, Any]] = []
        self.message = ""
        self.reported = 0.0

    def progress(self, done: float, message: str) -> None:
        if message != self.message or time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS:
            self.message, self.reported = message, time.monotonic()
            self.jobs.update(self.job, progress=min(int(100 * done), 99), message=message)

    def note(self, message: str) -> None:
        self.notes.append(message)
        self.jobs.update(self.job, notes=self.notes)

    def step(self, process: str, *, reused: bool) -> None:
        self.steps.append({"processID": process, "reused": reused})
        self.jobs.update(self.job, steps=self.steps)
