"""Callbacks that are waiting to be sent. They have their own table, and never change a job."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from overbank.engine.database.connection import Sessions
from overbank.engine.database.tables import Callback, Job


@dataclass(frozen=True)
class Outbox:
    sessions: Sessions

    def take(self, most: int, seconds: float) -> list[tuple[Callback, Job]]:
        """Claim up to `most` callbacks that are due. No other server takes them for `seconds`."""
        now = time.time()
        news = sql.select(Callback, Job).join(Job, Job.id == Callback.job)
        news = news.where(Callback.due < now, Job.updated != Callback.reported)
        news = news.where(Job.status != "accepted").order_by(Callback.due).limit(most)
        with self.sessions() as session:
            found = session.execute(news).all()
        return [
            (callback, job)
            for callback, job in found
            if self.change(job.id, Callback.due == callback.due, due=now + seconds)
        ]

    def change(self, job: str, *conditions: sql.ColumnElement[bool], **values: Any) -> bool:
        change = sql.update(Callback).where(Callback.job == job, *conditions).values(values)
        with self.sessions.begin() as session:
            return bool(session.connection().execute(change).rowcount)

    def remove(self, job: str) -> None:
        with self.sessions.begin() as session:
            session.execute(sql.delete(Callback).where(Callback.job == job))
