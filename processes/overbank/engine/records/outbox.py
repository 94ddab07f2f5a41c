"""Callbacks that are due. They are kept apart from their jobs, which they never change."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from overbank.engine.records.database import Sessions
from overbank.engine.records.tables import Callback, Job


@dataclass(frozen=True)
class Outbox:
    sessions: Sessions

    def take(self, most: int, seconds: float) -> list[tuple[Callback, Job]]:
        """Those whose jobs have news, which no other server will take for so many seconds."""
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
