"""Tracking which jobs need each folder in the store, and removing those that none needs.

A job registers a folder before it looks for it, and a folder is removed inside the transaction that
deletes its row. So a job finds either that a folder is gone, or that it is safe for as long as the
job lasts.
"""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy.orm import Session

from overbank.engine.database.connection import Sessions, insert
from overbank.engine.database.readers import readable
from overbank.engine.database.tables import (
    UNFINISHED,
    CacheEntry,
    Callback,
    FolderUse,
    Job,
    Reader,
    StoredFolder,
)
from overbank.store.backends import Backend
from overbank.store.reference import EXPORT, result_folder, upload_folder

logger = logging.getLogger("overbank")

_NEEDED = sql.exists().where(
    FolderUse.folder == StoredFolder.folder, FolderUse.job == Job.id, Job.status != "dismissed"
)
_IS_RESULT = StoredFolder.folder.startswith(result_folder("")) & ~StoredFolder.folder.endswith(
    EXPORT
)


def hold(session: Session, folders: Collection[str], owner: str, job: str | None) -> None:
    """Register folders as in use. Rows are locked in sorted order, so two jobs cannot deadlock."""
    if not folders:
        return
    now, folders = time.time(), sorted(set(folders))
    touch = insert(session, StoredFolder).on_conflict_do_update(
        index_elements=["folder"], set_={"used": now}
    )
    connection = session.connection()
    connection.execute(touch, [{"folder": each, "owner": owner, "used": now} for each in folders])
    if job:
        uses = [{"job": job, "folder": each} for each in folders]
        connection.execute(insert(session, FolderUse).on_conflict_do_nothing(), uses)


@contextmanager
def reporting_failure(folder: str) -> Iterator[None]:
    """Log a failure to remove a folder. Its row stays, so a later clean-up tries again."""
    try:
        yield
    except OSError as error:
        logger.warning("%s could not be removed, and will be tried again: %s", folder, error)


@dataclass(frozen=True)
class Retention:
    sessions: Sessions
    backend: Backend

    def hold(self, folders: Collection[str], owner: str, job: str | None = None) -> None:
        with self.sessions.begin() as session:
            hold(session, folders, owner, job)

    def owner(self, folder: str, user: str) -> str | None:
        """Return a folder's owner, or None if the user may not read the folder."""
        allowed = readable(StoredFolder.folder, StoredFolder.owner, user)
        with self.sessions() as session:
            return session.scalar(
                sql.select(StoredFolder.owner).where(StoredFolder.folder == folder, allowed)
            )

    def uploads(self, user: str, limit: int) -> list[tuple[str, float]]:
        """Return the folders of the latest uploads that a user may read, and when each was used."""
        query = sql.select(StoredFolder.folder, StoredFolder.used).where(
            StoredFolder.folder.startswith(upload_folder("")),
            readable(StoredFolder.folder, StoredFolder.owner, user),
        )
        with self.sessions() as session:
            rows = session.execute(query.order_by(StoredFolder.used.desc()).limit(limit))
            return [(folder, used) for folder, used in rows]

    def remove(self, folder: str) -> bool:
        """Remove a folder unless a job needs it, and return whether it was removed."""
        return any(self._remove(*each) for each in self._unneeded(StoredFolder.folder == folder))

    def remove_results_of(self, job: str) -> None:
        """Remove those of a dismissed job's results that no other job needs."""
        used = StoredFolder.folder.in_(sql.select(FolderUse.folder).where(FolderUse.job == job))
        self._remove_all(used & _IS_RESULT)

    def remove_abandoned(self, before: float) -> None:
        """Remove the results that only dismissed jobs used, if last used before this time."""
        self._remove_all(_IS_RESULT & (StoredFolder.used < before))

    def expire(self, before: float) -> None:
        """Forget the jobs that finished before a time, and remove what only they needed."""
        self.forget(Job.status.not_in(UNFINISHED) & (Job.finished < before))
        self._remove_all(StoredFolder.used < before)

    def forget(self, which_jobs: sql.ColumnElement[bool]) -> None:
        jobs = sql.select(Job.id).where(which_jobs)
        with self.sessions.begin() as session:
            for column in (FolderUse.job, Reader.subject, Callback.job, Job.id):
                session.execute(sql.delete(column.class_).where(column.in_(jobs)))

    def _unneeded(self, which: sql.ColumnElement[bool]) -> list[tuple[str, float]]:
        query = sql.select(StoredFolder.folder, StoredFolder.used).where(which, ~_NEEDED)
        with self.sessions() as session:
            return [(folder, used) for folder, used in session.execute(query)]

    def _remove_all(self, which: sql.ColumnElement[bool]) -> None:
        for folder, used in self._unneeded(which):
            with reporting_failure(folder):
                self._remove(folder, used)

    def _remove(self, folder: str, used: float) -> bool:
        """Remove a folder, unless it has been used again since the time `used`."""
        delete = sql.delete(StoredFolder).filter_by(folder=folder, used=used).where(~_NEEDED)
        with self.sessions.begin() as session:
            if not session.connection().execute(delete).rowcount:
                return False
            session.execute(sql.delete(Reader).where(Reader.subject == folder))
            # Its exports go with it.
            entries = sql.select(CacheEntry.folder).where(CacheEntry.folder.startswith(folder))
            for column in (StoredFolder.folder, CacheEntry.folder):
                session.execute(sql.delete(column.class_).where(column.in_(entries)))
            self.backend.remove(folder)
        return True
