"""The tables. Any change here needs a migration. Times are seconds since 1970, in UTC."""

from typing import Any, ClassVar, Literal

import sqlalchemy as sql
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

type Status = Literal["accepted", "running", "successful", "failed", "dismissed"]

UNFINISHED = ("accepted", "running")


class Table(DeclarativeBase):
    type_annotation_map: ClassVar = {float: sql.Double, dict[str, Any]: sql.JSON}


class Job(Table):
    __tablename__ = "jobs"
    __table_args__ = (
        sql.Index("jobs_by_status", "status", "created"),
        sql.Index("jobs_by_age", "created"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]
    process: Mapped[str]
    status: Mapped[Status] = mapped_column(sql.String)
    message: Mapped[str]
    created: Mapped[float]
    updated: Mapped[float]
    started: Mapped[float | None]
    finished: Mapped[float | None]
    plan: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    calls: Mapped[int]
    """How many the plan has."""
    request: Mapped[dict[str, Any]]
    """How the caller wants the results."""
    reports: Mapped[dict[str, Any]]
    """How each call is going, by its place in the plan."""
    result: Mapped[str | None]
    """The result's key in the store."""
    bad_input: Mapped[str | None]
    """If a failure was the caller's fault: the input that caused it."""
    attempts: Mapped[int]
    claim: Mapped[str | None]
    """Names the current attempt. What an earlier one goes on to write is ignored."""
    lease: Mapped[float]
    """Until when a server has undertaken to see to it."""


class Holding(Table):
    """A folder in the store: a result or an upload."""

    __tablename__ = "holdings"

    folder: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]
    used: Mapped[float]


class Use(Table):
    """A job reads or wrote a folder, which must stay as long as the job does."""

    __tablename__ = "uses"

    job: Mapped[str] = mapped_column(primary_key=True)
    folder: Mapped[str] = mapped_column(primary_key=True, index=True)


class Reader(Table):
    """Someone with whom a job, by its id, or an upload, by its folder, is shared."""

    __tablename__ = "readers"

    subject: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)


class Callback(Table):
    """A subscriber who has yet to hear how a job ended."""

    __tablename__ = "callbacks"

    job: Mapped[str] = mapped_column(primary_key=True)
    subscriber: Mapped[dict[str, Any]]
    due: Mapped[float]
    tries: Mapped[int]
    reported: Mapped[float]
    """The time of the last change that the subscriber was told of."""
