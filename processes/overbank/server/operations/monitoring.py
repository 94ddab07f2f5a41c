"""The endpoints that a monitor polls: /health, /ready and /metrics."""

import logging
import time
from collections.abc import Callable
from typing import get_args

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.engine.database.tables import Status
from overbank.server.service import Caller

logger = logging.getLogger("overbank")


async def health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


def ready(request: Request) -> Response:
    service = Caller.of(request).service
    parts = {
        "database": succeeds(lambda: service.jobs.find("", "")),
        "store": succeeds(service.store.require_format),
        "workers": service.dispatcher.workers > 0,
    }
    return JSONResponse(parts, 200 if all(parts.values()) else 503)


def metrics(request: Request) -> Response:
    service = Caller.of(request).service
    count_by_status, now = service.jobs.count_by_status(), time.time()
    for status in get_args(Status.__value__):
        service.metrics.jobs.labels(status).set(count_by_status.get(status, (0, now))[0])
    service.metrics.waiting.set(now - count_by_status.get("accepted", (0, now))[1])
    service.metrics.workers.set(service.dispatcher.workers)
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception as error:
        logger.warning("The database or the store cannot be used: %r", error)
        return False
    return True
