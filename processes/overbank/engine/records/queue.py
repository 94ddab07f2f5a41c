"""Jobs as servers and workers see them: claiming, reporting and finishing.

A server claims a job for a lease, which it renews. If the server dies the lease runs out, and any
server claims the job anew. Every write names its claim, so that a stale attempt changes nothing.
"""

import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel

from overbank.engine.plan import Plan
from overbank.engine.records.database import Sessions
from overbank.engine.records.tables import UNFINISHED, Job
from overbank.store.manifest import Record

LEASE_SECONDS = 10

JOBS: Any = Job.__table__
_CURRENT = (
    (Job.id == sql.bindparam("job"))
    & (Job.claim == sql.bindparam("token"))
    & Job.status.in_(UNFINISHED)
)
_CHANGE = sql.update(JOBS).where(_CURRENT)
_BEGIN = _CHANGE.values(
    status="running", started=sql.func.coalesce(Job.started, sql.bindparam("now"))
).returning(Job.reports)


class Report(BaseModel):
    """How one call of a plan is going."""

    progress: float = 0
    notes: list[str] = []
    record: Record | None = None
    versions: dict[str, str] = {}


@dataclass(frozen=True)
class Claim:
    job: str
    token: str
    owner: str

    @property
    def parameters(self) -> dict[str, Any]:
        return {"job": self.job, "token": self.token}


@dataclass(frozen=True)
class Attempt:
    claim: Claim
    number: int
    plan: Plan


@dataclass(frozen=True)
class Queue:
    sessions: Sessions

    def claim(self, most: int) -> list[Attempt]:
        """The oldest jobs that nobody is seeing to."""
        now, token = time.time(), secrets.token_hex(8)
        free = Job.status.in_(UNFINISHED) & (Job.lease < now)
        oldest = sql.select(Job.id).where(free).order_by(Job.created).limit(most)
        take = sql.update(JOBS).where(Job.id.in_(oldest.with_for_update(skip_locked=True)), free)
        afresh: dict[str, Any] = {
            "status": "accepted",
            "started": None,
            "reports": {},
            "attempts": Job.attempts + 1,
        }
        take = take.values(claim=token, lease=now + LEASE_SECONDS, **afresh)
        with self.sessions.begin() as session:
            rows = session.execute(
                take.returning(Job.id, Job.owner, Job.attempts, JOBS.c.plan)
            ).all()
        return [
            Attempt(Claim(id, token, owner), number, Plan.model_validate(plan))
            for id, owner, number, plan in rows
        ]

    def renew(self, claims: Collection[Claim]) -> dict[Claim, float | None]:
        """Those that still stand, each with the time when its job started."""
        named = {(each.job, each.token): each for each in claims}
        standing = sql.tuple_(Job.id, Job.claim).in_(named) & Job.status.in_(UNFINISHED)
        renew = sql.update(JOBS).where(standing).values(lease=time.time() + LEASE_SECONDS)
        with self.sessions.begin() as session:
            rows = session.execute(renew.returning(Job.id, Job.claim, Job.started))
            return {named[id, str(token)]: started for id, token, started in rows}

    def stands(self, claim: Claim) -> bool:
        with self.sessions() as session:
            return bool(session.scalar(sql.select(Job.id).where(_CURRENT), claim.parameters))

    def report(self, claim: Claim, place: int, report: Report, message: str) -> bool:
        """False if the claim no longer stands. Calls report side by side, so the row is locked."""
        now = time.time()
        with self.sessions.begin() as session:
            reports = session.scalar(_BEGIN, claim.parameters | {"now": now})
            if reports is not None:
                reports[str(place)] = report.model_dump(mode="json", exclude_defaults=True)
                values = {"reports": reports, "message": _storable(message), "updated": now}
                session.execute(_CHANGE, claim.parameters | values)
        return reports is not None

    def succeed(self, claim: Claim, key: str) -> None:
        self._change(claim, status="successful", message="Done", result=key, finished=time.time())

    def fail(self, claim: Claim, message: str, bad_input: str | None = None) -> None:
        cause = {"message": _storable(message), "bad_input": bad_input and _storable(bad_input)}
        self._change(claim, status="failed", finished=time.time(), **cause)

    def release(self, claim: Claim, attempts: int, message: str) -> None:
        """Put a job back at the head of the queue."""
        waiting = {"status": "accepted", "message": message, "attempts": attempts}
        self._change(claim, claim=None, lease=0, **waiting)

    def _change(self, claim: Claim, /, **values: Any) -> None:
        with self.sessions.begin() as session:
            session.execute(_CHANGE, claim.parameters | values | {"updated": time.time()})


def _storable(text: str) -> str:
    """A message may quote a user's file, and PostgreSQL refuses a NUL."""
    return text.replace("\0", "")
