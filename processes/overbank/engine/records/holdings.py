"""What the store holds, for whom and for which jobs; and removing what none of them needs.

A job holds a folder before it looks for it, and a folder is removed inside the transaction that
deletes its row. So a job finds a folder either gone, or safe for as long as the job lasts.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from overbank.engine.records.database import Sessions
from overbank.engine.records.readers import readable
from overbank.engine.records.tables import UNFINISHED, Callback, Holding, Job, Reader, Use
from overbank.store.reference import result_folder
from overbank.store.shelves import Shelf

_NEEDED = sql.exists().where(
    Use.folder == Holding.folder, Use.job == Job.id, Job.status != "dismissed"
)
_IS_RESULT = Holding.folder.startswith(result_folder(""))


def hold(session: Session, folders: Collection[str], owner: str, job: str | None) -> None:
    """In a fixed order, so that two jobs cannot wait for each other."""
    if not folders:
        return
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    now, folders = time.time(), sorted(set(folders))
    touch = insert(Holding).on_conflict_do_update(index_elements=["folder"], set_={"used": now})
    connection = session.connection()
    connection.execute(touch, [{"folder": each, "owner": owner, "used": now} for each in folders])
    if job:
        uses = [{"job": job, "folder": each} for each in folders]
        connection.execute(insert(Use).on_conflict_do_nothing(), uses)


@dataclass(frozen=True)
class Holdings:
    sessions: Sessions
    shelf: Shelf

    def hold(self, folders: Collection[str], owner: str, job: str | None = None) -> None:
        with self.sessions.begin() as session:
            hold(session, folders, owner, job)

    def owner(self, folder: str, user: str) -> str | None:
        """A folder's owner, if the user may read it."""
        allowed = readable(Holding.folder, Holding.owner, user)
        with self.sessions() as session:
            return session.scalar(
                sql.select(Holding.owner).where(Holding.folder == folder, allowed)
            )

    def remove(self, folder: str) -> bool:
        """Unless a job needs it."""
        return bool(self._remove(Holding.folder == folder, time.time()))

    def remove_results_of(self, job: str) -> None:
        """Of a dismissed job: all that no other job needs."""
        used = Holding.folder.in_(sql.select(Use.folder).where(Use.job == job))
        self._remove(used & _IS_RESULT, time.time())

    def remove_abandoned(self, before: float) -> None:
        """Results that only dismissed jobs made."""
        self._remove(_IS_RESULT, before)

    def expire(self, before: float) -> None:
        """Forget the jobs that finished before a time, and remove what only they needed."""
        old = sql.select(Job.id).where(Job.status.not_in(UNFINISHED), Job.finished < before)
        with self.sessions.begin() as session:
            for column in (Use.job, Reader.subject, Callback.job, Job.id):
                session.execute(sql.delete(column.class_).where(column.in_(old)))
        self._remove(sql.true(), before)

    def _remove(self, which: sql.ColumnElement[bool], before: float) -> int:
        unneeded = (Holding.used < before) & ~_NEEDED
        with self.sessions() as session:
            folders = list(session.scalars(sql.select(Holding.folder).where(which, unneeded)))
        removed = 0
        for folder in folders:
            delete = sql.delete(Holding).where(Holding.folder == folder, unneeded)
            with self.sessions.begin() as session:
                if session.connection().execute(delete).rowcount:
                    session.execute(sql.delete(Reader).where(Reader.subject == folder))
                    self.shelf.remove(folder)
                    removed += 1
        return removed
