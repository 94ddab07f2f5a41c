"""Who, besides its owner, may read a job or an upload."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from overbank.engine.database.connection import Sessions
from overbank.engine.database.tables import Reader

EVERYONE = "*"


def readable(subject: Any, owner: Any, user: Any) -> sql.ColumnElement[bool]:
    named = (Reader.name == user) | (Reader.name == EVERYONE)
    return sql.or_(owner == user, sql.exists().where(Reader.subject == subject, named))


@dataclass(frozen=True)
class Readers:
    sessions: Sessions

    def of(self, subject: str) -> list[str]:
        with self.sessions() as session:
            return sorted(session.scalars(sql.select(Reader.name).where(Reader.subject == subject)))

    def set(self, subject: str, names: Collection[str]) -> None:
        with self.sessions.begin() as session:
            session.execute(sql.delete(Reader).where(Reader.subject == subject))
            session.add_all(Reader(subject=subject, name=name) for name in set(names))
