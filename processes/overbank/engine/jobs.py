"""Job records in SQL. The server and its workers all write them."""

import uuid
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sql
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

type Status = Literal["accepted", "running", "successful", "failed"]

UNFINISHED = ("accepted", "running")


class Record(DeclarativeBase):
    pass


class Job(Record):
    """Times are UTC."""

    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    process: Mapped[str]
    status: Mapped[Status] = mapped_column(sql.String, default="accepted")
    progress: Mapped[int] = mapped_column(default=0)
    message: Mapped[str] = mapped_column(default="Waiting for a worker")
    created: Mapped[datetime] = mapped_column(index=True)
    updated: Mapped[datetime]
    started: Mapped[datetime | None]
    finished: Mapped[datetime | None]
    request: Mapped[dict[str, Any]] = mapped_column(sql.JSON)
    """How the caller wants the results."""
    notes: Mapped[list[str]] = mapped_column(sql.JSON, default=list)
    steps: Mapped[list[dict[str, Any]]] = mapped_column(sql.JSON, default=list)
    result: Mapped[str | None]
    """The result's key in the store."""
    bad_input: Mapped[bool] = mapped_column(default=False)
    """Whether a failure was the caller's fault."""


class Jobs:
    def __init__(self, url: str | sql.URL) -> None:
        self.engine = sql.create_engine(url)
        if self.engine.name == "sqlite":
            sql.event.listen(self.engine, "connect", _share_sqlite)
        self.session = sessionmaker(self.engine, expire_on_commit=False)

    def create_table(self) -> None:
        Record.metadata.create_all(self.engine)

    def add(self, process: str, request: dict[str, Any]) -> Job:
        job = Job(id=str(uuid.uuid4()), process=process, request=request)
        job.created = job.updated = now()
        with self.session.begin() as session:
            session.add(job)
        return job

    def get(self, id: str) -> Job | None:
        with self.session() as session:
            return session.get(Job, id)

    def newest(self, limit: int, offset: int) -> list[Job]:
        query = sql.select(Job).order_by(Job.created.desc(), Job.id).limit(limit).offset(offset)
        with self.session() as session:
            return list(session.scalars(query))

    def update(self, id: str, **values: Any) -> None:
        """Change an unfinished job. A finished one never changes."""
        self._update(Job.id == id, values)

    def fail(self, id: str, message: str, *, bad_input: bool = False) -> None:
        self.update(id, status="failed", message=message, bad_input=bad_input, finished=now())

    def fail_unfinished(self, message: str) -> None:
        self._update(sql.true(), {"status": "failed", "message": message, "finished": now()})

    def _update(self, which: sql.ColumnElement[bool], values: dict[str, Any]) -> None:
        change = sql.update(Job).where(which, Job.status.in_(UNFINISHED))
        with self.session.begin() as session:
            session.execute(change.values(updated=now(), **values))


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _share_sqlite(connection: Any, _: object) -> None:
    """Let readers go on while another process writes."""
    for setting in ("busy_timeout = 30000", "journal_mode = WAL", "synchronous = NORMAL"):
        connection.execute(f"PRAGMA {setting}")
