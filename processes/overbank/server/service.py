"""What the endpoints share."""

import asyncio
from dataclasses import dataclass, field

from starlette.requests import Request

from overbank.engine.jobs import Jobs
from overbank.engine.registry import Registry
from overbank.engine.workers import Workers
from overbank.server.config import Config
from overbank.store.results import Store


@dataclass
class Service:
    config: Config
    registry: Registry
    store: Store
    jobs: Jobs
    workers: Workers
    running: set[asyncio.Task[None]] = field(default_factory=set)
    """asyncio holds its tasks weakly, so we hold each job's until it ends."""

    @staticmethod
    def of(request: Request) -> "Service":
        service: Service = request.state.service
        return service
