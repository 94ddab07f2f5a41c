"""A connection to a Dask cluster, kept up by its own thread so that nothing has to wait for it."""

import logging
import math
import threading
import time
from typing import Any

logger = logging.getLogger("overbank")

SECONDS_BETWEEN_LOOKS, SECONDS_TO_ANSWER = 1, 10
# By default, Dask pauses a worker that uses more than this share of its memory limit.
USABLE_SHARE = 0.8
# Dask, the libraries and the compiled kernels take this much of it.
IDLE_BYTES = 700 * 2**20


class Cluster:
    def __init__(self, scheduler: str) -> None:
        from distributed import Client

        self.client: Any = None
        self.workers: list[dict[str, Any]] = []
        """What the scheduler says of each worker. There are none while it cannot be reached."""
        self.asked = threading.Event()
        """Set once the first try to reach the scheduler has ended."""
        threading.Thread(target=self._stay_connected, args=(Client, scheduler), daemon=True).start()

    @property
    def threads(self) -> int:
        return sum(worker["nthreads"] for worker in self.workers)

    @property
    def bytes_per_task(self) -> float:
        """The memory that a task may take on the smallest worker, if all its threads are busy."""
        return min(
            (
                (USABLE_SHARE * worker["memory_limit"] - IDLE_BYTES) / worker["nthreads"]
                for worker in self.workers
                if worker["memory_limit"]
            ),
            default=math.inf,
        )

    def _stay_connected(self, connect: Any, scheduler: str) -> None:
        while True:
            try:
                with connect(scheduler, set_as_default=False, timeout=SECONDS_TO_ANSWER) as client:
                    self.client = client
                    # Unlike `scheduler_info`, this fails if the scheduler does not answer.
                    while client.nthreads(callback_timeout=SECONDS_TO_ANSWER) is not None:
                        self.workers = [*client.scheduler_info(n_workers=-1)["workers"].values()]
                        self.asked.set()
                        time.sleep(SECONDS_BETWEEN_LOOKS)
            except Exception as error:
                if self.workers or not self.asked.is_set():
                    logger.warning("The Dask scheduler cannot be reached: %r", error)
            self.workers = []
            self.asked.set()
            time.sleep(SECONDS_BETWEEN_LOOKS)
