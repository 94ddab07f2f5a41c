"""The child process that runs a worker's tasks, one at a time. It exits when its worker does."""

import errno
import logging
import os
import pickle
import signal
import tempfile
import threading
import warnings
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

import zarr

from overbank.core.errors import InputError, OverbankError
from overbank.core.memory import MAX_CELLS
from overbank.engine.registry import installed
from overbank.engine.workers import logs
from overbank.engine.workers.tasks import ClaimLostError, Task, WorkerInfo
from overbank.formats.sandbox import confine_gdal

logger = logging.getLogger("overbank")

NEEDED_BY_ALL = ("overbank.store.results", "overbank.store.digest", "overbank.formats.raster")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Keep the pipes for the protocol, and send whatever a plugin prints to the log.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=(requests, tasks), daemon=True).start()
    logs.configure("WARNING")
    logging.captureWarnings(True)
    confine_gdal()
    for module in NEEDED_BY_ALL:
        import_module(module)
    # The Rust codecs halve the time to store a raster. A bucket is still read in Python.
    zarr.config.set({"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"})
    warnings.filterwarnings("ignore", module="zarrs")
    _ = installed().versions
    while True:
        pickle.dump(_outcome(*pickle.loads(tasks.get())), replies)
        replies.flush()


def _receive(requests: BinaryIO, tasks: SimpleQueue[bytes]) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(1)


def _outcome(task: Task, worker: WorkerInfo, given: Any) -> Any:
    """Run a task. Return its result, or an error that is safe to show to the client."""
    logs.FORMATTER.every_thread = task.claim.job
    logger.setLevel(task.deployment.log_level)
    os.environ[MAX_CELLS] = str(task.deployment.max_cells)
    tempfile.tempdir = str(worker.scratch)
    try:
        return task.run(worker, given)
    # Each error is recreated without its chain of causes, which may not pickle.
    except InputError as error:
        return InputError(error.name, error.cause)
    except ClaimLostError:
        return ClaimLostError()
    except OverbankError as error:
        return OverbankError(str(error))
    except Exception as error:
        logger.exception("%r failed", task)
        return _for_clients(error)
    finally:
        tempfile.tempdir = None


def _for_clients(error: BaseException) -> OverbankError:
    """Replace an unexpected error with a general one, since its text may hold private paths."""
    full = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
    if any(words in f"{error} {error.__cause__}" for words in full):
        return OverbankError("The server's disk is full.")
    return OverbankError(f"Internal error ({type(error).__name__}); see the server's log.")
