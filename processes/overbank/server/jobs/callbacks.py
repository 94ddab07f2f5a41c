"""Telling subscribers how their jobs are going. Nothing here changes a job."""

import asyncio
import logging
import time
from typing import Any

from overbank.core.errors import InputError
from overbank.engine.database.tables import Callback, Job
from overbank.engine.workers import logs
from overbank.server.jobs import results, status
from overbank.server.service import Caller, Service
from overbank.server.web import outbound

logger = logging.getLogger("overbank")

MAX_TRIES, MAX_AT_ONCE, SECONDS_TO_ANSWER = 12, 64, 10


async def send_callbacks_forever(service: Service) -> None:
    """Send callbacks as they become due, until cancelled."""
    calling: set[asyncio.Task[None]] = set()
    async with asyncio.TaskGroup() as group:
        while True:
            await asyncio.sleep(0.25)
            room = MAX_AT_ONCE - len(calling)
            try:
                due = await asyncio.to_thread(service.outbox.take, room, 2 * SECONDS_TO_ANSWER)
            except Exception as error:
                logger.debug("The job database cannot be used: %r", error)
                continue
            for callback, job in due:
                calling.add(task := group.create_task(_call(service, callback, job)))
                task.add_done_callback(calling.discard)


async def _call(service: Service, callback: Callback, job: Job) -> None:
    """Send one callback. A job's end is retried at doubling intervals, but progress is not."""
    logs.job.set(job.id)
    outbox, tries = service.outbox, callback.tries + 1
    try:
        heard = await _post(service, callback.subscriber, job)
        if job.status == "running":
            await asyncio.to_thread(
                outbox.change, job.id, due=time.time() + 1, reported=job.updated
            )
        elif heard or tries == MAX_TRIES:
            await asyncio.to_thread(outbox.remove, job.id)
        else:
            due = time.time() + 2**callback.tries
            await asyncio.to_thread(outbox.change, job.id, due=due, tries=tries)
    except Exception as error:
        logger.warning("The job's callback will be sent again: %r", error)


async def _post(service: Service, subscriber: dict[str, str], job: Job) -> bool:
    name = {"running": "inProgressUri", "successful": "successUri"}.get(job.status, "failedUri")
    if name not in subscriber:
        return True
    try:
        body = await asyncio.to_thread(_body, Caller(service, job.owner, service.config.url), job)
        async with (
            asyncio.timeout(SECONDS_TO_ANSWER),
            outbound.request(name, subscriber[name], service.settings.private_hosts, body),
        ):
            return True
    except Exception as error:
        cause = error.cause if isinstance(error, InputError) else repr(error)
        logger.warning("The callback to its %s failed: %s", name, cause)
        return False


def _body(caller: Caller, job: Job) -> dict[str, Any]:
    if job.status == "running":
        return status.document(caller, job)
    if job.status == "successful":
        return results.document(caller, job, job.request["outputs"])
    return results.failure(job).document | {"instance": status.job_url(caller, job)}
