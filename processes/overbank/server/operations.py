"""For the operator: health, readiness, metrics and clean-up."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import get_args

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.engine.records.tables import Status
from overbank.server.service import Caller, Service

logger = logging.getLogger("overbank")

DAY = 24 * 3600
# Long enough that a job which is cancelled and corrected finds its first steps done.
SECONDS_BEFORE_ABANDONED = 600


async def health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


def ready(request: Request) -> Response:
    service = Caller.of(request).service
    parts = {
        "database": _works(lambda: service.jobs.find("", "")),
        "store": _works(service.store.require_format),
        "workers": service.dispatcher.capacity > 0,
    }
    return JSONResponse(parts, 200 if all(parts.values()) else 503)


def metrics(request: Request) -> Response:
    service = Caller.of(request).service
    census, now = service.jobs.census(), time.time()
    for status in get_args(Status.__value__):
        service.metrics.jobs.labels(status).set(census.get(status, (0, now))[0])
    service.metrics.waiting.set(now - census.get("accepted", (0, now))[1])
    service.metrics.workers.set(service.dispatcher.capacity)
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def keep_house(service: Service) -> None:
    """Until cancelled."""
    keep = DAY * (service.settings.keep_days or 0)

    def clean_up() -> None:
        if keep:
            service.holdings.expire(time.time() - keep)
        service.holdings.remove_abandoned(time.time() - SECONDS_BEFORE_ABANDONED)
        service.store.shelf.sweep(DAY + 60 * service.settings.max_job_minutes)

    while True:
        await asyncio.to_thread(_works, clean_up)
        await asyncio.sleep(min(keep / 2 or 300, 300))


def _works(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception as error:
        logger.warning("The database or the store cannot be used: %r", error)
        return False
    return True
