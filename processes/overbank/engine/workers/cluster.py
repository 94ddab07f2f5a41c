"""The Dask cluster: our own workers on loopback, or others by their scheduler's address."""

import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import dask.config
from distributed import Client, LocalCluster, Worker, WorkerPlugin

from overbank.engine.workers.supervisor import Warm


@asynccontextmanager
async def connected(scheduler: str | None, workers: int) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        target = scheduler or await stack.enter_async_context(_local(workers))
        client = Client(target, asynchronous=True, set_as_default=False, timeout=10)
        await stack.enter_async_context(client)
        await client.register_plugin(Warm())
        yield client


class Patient(WorkerPlugin):  # type: ignore[misc]
    """Ctrl-C reaches our workers too, but they are to wait until the server stops them."""

    def setup(self, worker: Worker) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _local(workers: int) -> LocalCluster:
    dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []})
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        # Whoever reaches a scheduler can run code, so this one answers only to our own new keys.
        security=True,
        dashboard_address=None,
        # Even without a dashboard the scheduler answers HTTP, by default on every interface.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        memory_limit=0,
        plugins=[Patient()],
        silence_logs=logging.ERROR,
        asynchronous=True,
    )
