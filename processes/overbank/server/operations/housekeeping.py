"""Background tasks that remove expired jobs and keep the cache within its size."""

import asyncio
import time
from functools import partial
from itertools import count

from overbank.server.jobs.restoring import cache_steps
from overbank.server.operations.monitoring import succeeds
from overbank.server.operations.unfinished_uploads import abort_unfinished_uploads
from overbank.server.service import Service

DAY = 24 * 3600
# Long enough that a job which is cancelled and corrected finds its first steps done.
SECONDS_BEFORE_ABANDONED = 600
SECONDS_BETWEEN_TRIMS = 10
# A cluster's workers cannot be interrupted, so they may write a tile after its job has ended.
SECONDS_OF_LATE_WRITES = 300


async def clean_up_forever(service: Service) -> None:
    """Periodically remove expired jobs, abandoned results and scratch files, until cancelled."""
    keep = DAY * (service.settings.keep_days or 0)

    def clean_up() -> None:
        if keep:
            service.retention.expire(time.time() - keep)
        service.retention.remove_abandoned(time.time() - SECONDS_BEFORE_ABANDONED)
        service.dispatcher.sweep()
        abort_unfinished_uploads(service.store.backend)

    while True:
        await asyncio.to_thread(succeeds, clean_up)
        await asyncio.sleep(min(keep / 2 or 300, 300))


async def trim_cache_forever(service: Service) -> None:
    """Trim the cache every few seconds and after each job, whose scratch files go too."""

    def trim(ended: list[str], sweeping: bool) -> None:
        for job in service.jobs.among(ended):
            if job.finished:
                cache_steps(service, job)
        service.cache.trim(service.settings.max_cache_mb)
        if sweeping:
            service.dispatcher.sweep()

    sweep_until = 0
    for second in count():
        if service.just_ended:
            sweep_until = second + SECONDS_OF_LATE_WRITES
        if service.just_ended or second % SECONDS_BETWEEN_TRIMS == 0:
            ended, service.just_ended = service.just_ended, []
            await asyncio.to_thread(succeeds, partial(trim, ended, second < sweep_until))
        await asyncio.sleep(1)
