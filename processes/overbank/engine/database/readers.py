"""Who, besides its owner, may read a job or an upload."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from overbank.engine.database.connection import Sessions
from overbank.engine.database.tables import Reader

EVERYONE = "*"


def readable(subject: Any, owner: Any, user: Any) -> sql.ColumnElement[bool]:
    return sql.or_(owner == user, shared_with(user).where(Reader.subject == subject).exists())


def shared_with(user: Any) -> sql.Select[Any]:
    return sql.select(Reader.subject).where((Reader.name == user) | (Reader.name == EVERYONE))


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
