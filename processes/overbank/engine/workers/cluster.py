"""Connecting to Dask: a local cluster on loopback, or an external one by its address."""

import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import dask.config
from distributed import Client, LocalCluster, Worker, WorkerPlugin

from overbank.engine.workers.supervisor import StartChildren


@asynccontextmanager
async def connected(scheduler: str | None, workers: int) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        target = scheduler or await stack.enter_async_context(_local(workers))
        client = Client(target, asynchronous=True, set_as_default=False, timeout=10)
        await stack.enter_async_context(client)
        await client.register_plugin(StartChildren())
        yield client


class IgnoreInterrupts(WorkerPlugin):  # type: ignore[misc]
    """Makes workers ignore Ctrl-C, so that the server can stop them in an orderly way."""

    def setup(self, worker: Worker) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _local(workers: int) -> LocalCluster:
    dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []})
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        # Anyone who can reach a scheduler can run code, so require TLS keys made for this run.
        security=True,
        dashboard_address=None,
        # Even without a dashboard the scheduler answers HTTP, by default on every interface.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        memory_limit=0,
        plugins=[IgnoreInterrupts()],
        silence_logs=logging.ERROR,
        asynchronous=True,
    )
