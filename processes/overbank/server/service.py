"""What the endpoints share, and who is asking."""

import asyncio
from dataclasses import dataclass
from weakref import WeakValueDictionary

from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request

from overbank.api import InputError
from overbank.engine.records import database
from overbank.engine.records.holdings import Holdings
from overbank.engine.records.jobs import Jobs
from overbank.engine.records.outbox import Outbox
from overbank.engine.records.readers import Readers
from overbank.engine.registry import Registry
from overbank.engine.workers.dispatcher import Dispatcher
from overbank.server.config import Config
from overbank.server.metrics import Metrics
from overbank.store.results import Store


class Service:
    """Making one opens the database and the store, and brings them up to date."""

    def __init__(self, config: Config, registry: Registry) -> None:
        self.config = config
        self.settings = settings = config.settings
        self.registry = registry
        deployment = config.deployment
        try:
            settings.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
            sessions = deployment.sessions()
            database.migrate(sessions)
            self.store = Store(deployment.shelf(deployment.scratch(settings.workspace)))
            self.store.require_format()
        except ImportError as error:
            raise InputError("config", f"{error}; install overbank[cluster]") from None
        except (SQLAlchemyError, OSError, ValueError) as error:
            reason = getattr(error, "orig", error)
            raise InputError("config", f"the database or store cannot be used: {reason}") from None
        self.jobs = Jobs(sessions)
        self.readers = Readers(sessions)
        self.outbox = Outbox(sessions)
        self.holdings = Holdings(sessions, self.store.shelf)
        self.metrics = Metrics()
        self.endings: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        """For each job that a request is waiting for."""
        self.dispatcher = Dispatcher(
            deployment,
            settings.scheduler,
            settings.workers,
            settings.max_attempts,
            settings.max_job_minutes,
            self._ended,
        )

    def _ended(self, job: str, seconds: float) -> None:
        self.metrics.attempts.observe(seconds)
        if ending := self.endings.get(job):
            ending.set()


@dataclass(frozen=True)
class Caller:
    service: Service
    user: str
    """Empty where there are no tokens, and everyone is the same user."""
    url: str
    """The server's address as this caller knows it, from which links are made."""

    @staticmethod
    def of(request: Request) -> "Caller":
        caller: Caller = request.scope["caller"]
        return caller
