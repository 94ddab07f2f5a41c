"""On a Dask worker: running a task in a child process, and killing it if need be."""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

import dask.config
import psutil
from distributed import Worker, WorkerPlugin, get_worker
from distributed.system import MEMORY_LIMIT

from overbank.core.errors import OverbankError
from overbank.core.scratch import sweep, temporary_folder
from overbank.engine.database.queue import Queue
from overbank.engine.workers.tasks import ClaimLostError, Task, WorkerInfo

SECONDS_BETWEEN_CHECKS = 0.2
START = "from overbank.engine.workers.child import main; main()"


class ChildDiedError(Exception):
    """The child process was killed or crashed. The job may succeed if it is tried again."""


class Child:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", START]
        # Dask sets a worker's libraries to one thread, and has malloc return memory at once. A step
        # takes twice as long under those.
        ours = dict(os.environ)
        for name, value in dask.config.get("distributed.nanny.pre-spawn-environ").items():
            if ours.get(name) == str(value):
                del ours[name]
        self.process = psutil.Popen(command, stdin=PIPE, stdout=PIPE, env=ours)
        self.pipe_thread = ThreadPoolExecutor(1)

    def exchange(self, request: bytes) -> Any:
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildDiedError(f"exit code {int(self.process.wait())}") from None

    def process_tree(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def megabytes(self) -> float:
        total = 0
        for process in self.process_tree():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 2**20

    def kill(self) -> None:
        for process in self.process_tree():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        self.pipe_thread.shutdown(wait=False)


_idle: list[Child] = []


class StartChildren(WorkerPlugin):  # type: ignore[misc]
    """Starts a worker's children before the first job, as their imports take seconds."""

    name, idempotent = "overbank", True

    def setup(self, worker: Worker) -> None:
        _idle.extend(Child() for _ in range(worker.state.nthreads - len(_idle)))


def supervise(task: Task, given: Any) -> Any:
    """Run a task in a child process, and return its result or its error.

    The error is returned rather than raised, or Dask would log it as a failure of its own.
    """
    if isinstance(given, dict):
        for result in given.values():
            if isinstance(result, Exception):
                return result
    worker = get_worker()
    (parent := task.deployment.scratch(Path(worker.local_directory))).mkdir(exist_ok=True)
    if task.deployment.is_remote:
        # No server can reach this machine's disk, so the worker cleans it up itself.
        sweep(parent)
    with temporary_folder(parent) as scratch:
        place = WorkerInfo(str(worker.name), worker.address, worker.scheduler.address, scratch)
        child = _take_child()
        try:
            return _watch(child, task, pickle.dumps((task, place, given)))
        except BaseException as error:
            child.kill()
            child = Child()
            if isinstance(error, OverbankError | ChildDiedError):
                return error
            raise
        finally:
            _idle.append(child)


def _take_child() -> Child:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.kill()
        return child
    return Child()


def _watch(child: Child, task: Task, request: bytes) -> Any:
    reply = child.pipe_thread.submit(child.exchange, request)
    limit = task.deployment.max_memory_mb or 0.9 * MEMORY_LIMIT / 2**20
    while not wait([reply], SECONDS_BETWEEN_CHECKS).done:
        if child.megabytes() > limit:
            raise OverbankError(f"The job ran out of memory: it needs over {limit:,.0f} MB.")
        if not Queue(task.deployment.sessions()).is_current(task.claim):
            raise ClaimLostError
    return reply.result()
