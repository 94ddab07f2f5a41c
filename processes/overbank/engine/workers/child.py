"""The process in which tasks run, one at a time. It ends as soon as its worker does."""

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

from overbank.api import InputError, OverbankError
from overbank.api.memory import MAX_CELLS
from overbank.engine.registry import installed
from overbank.engine.workers import logs
from overbank.engine.workers.tasks import Place, Task, WithdrawnError
from overbank.formats.confinement import confine_gdal

logger = logging.getLogger("overbank")

NEEDED_BY_ALL = ("overbank.store.results", "overbank.store.digest", "overbank.formats.raster")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes are ours alone: whatever a plugin prints goes to the log.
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
    # In Rust, which halves the time to store a raster. A bucket is still read in Python.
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


def _outcome(task: Task, place: Place, given: Any) -> Any:
    """A task's result, or an error that its client may read."""
    logs.FORMATTER.every_thread = task.claim.job
    logger.setLevel(task.deployment.log_level)
    os.environ[MAX_CELLS] = str(task.deployment.max_cells)
    tempfile.tempdir = str(place.scratch)
    try:
        return task.run(place, given)
    # Each is made anew, without the errors that led to it, which may not pickle.
    except InputError as error:
        return InputError(error.name, error.cause)
    except WithdrawnError:
        return WithdrawnError()
    except OverbankError as error:
        return OverbankError(str(error))
    except Exception as error:
        logger.exception("%r failed", task)
        return _for_clients(error)
    finally:
        tempfile.tempdir = None


def _for_clients(error: BaseException) -> OverbankError:
    """The error's own text may hold paths, which are not for clients."""
    full = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
    if any(words in f"{error} {error.__cause__}" for words in full):
        return OverbankError("The server's disk is full.")
    return OverbankError(f"Internal error ({type(error).__name__}); see the server's log.")
