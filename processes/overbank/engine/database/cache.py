"""The server's cache: the steps of finished jobs, and the files that are exported from results."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sql
from sqlalchemy.orm import Session

from overbank.engine.database.connection import Sessions, insert
from overbank.engine.database.retention import hold, reporting_failure
from overbank.engine.database.tables import CacheEntry, FolderUse, Job, StoredFolder
from overbank.store.cache import entries_to_evict
from overbank.store.reference import EXPORT
from overbank.store.results import Store

SECONDS_TO_READ = 30

_KEPT = sql.exists().where(
    FolderUse.folder == StoredFolder.folder,
    FolderUse.keeps,
    FolderUse.job == Job.id,
    Job.status != "dismissed",
)


@dataclass(frozen=True)
class Cache:
    sessions: Sessions
    store: Store

    def add_steps(self, job: str, kept: Collection[str]) -> None:
        """Enter in the cache every folder that a finished job used, except those in `kept`."""
        release = sql.update(FolderUse).where(FolderUse.job == job, FolderUse.folder.not_in(kept))
        with self.sessions.begin() as session:
            folders = session.scalars(release.values(keeps=False).returning(FolderUse.folder)).all()
            self._enter(session, folders)

    def use_export(self, folder: str) -> None:
        """Record a use of an export, at most every few seconds, since a map needs many tiles."""
        self._use_export(folder, time.time() // (SECONDS_TO_READ / 3))

    @lru_cache(maxsize=1024)  # noqa: B019 - a server has one cache, for as long as it lives
    def _use_export(self, folder: str, period: float) -> None:
        with self.sessions.begin() as session:
            hold(session, [folder], "", None)
            self._enter(session, [folder])
            session.execute(_pin(folder))

    def pin(self, folder: str, seconds: float = SECONDS_TO_READ) -> None:
        with self.sessions.begin() as session:
            session.execute(_pin(folder, seconds))

    def trim(self, megabytes: int) -> None:
        """Evict the least recently used entries until the rest fit."""
        entries = sql.select(CacheEntry.folder, CacheEntry.size, StoredFolder.used)
        entries = entries.join(StoredFolder, StoredFolder.folder == CacheEntry.folder).where(~_KEPT)
        with self.sessions() as session:
            rows = session.execute(entries.order_by(StoredFolder.used.desc())).all()
        sizes = {folder: size or self._measure(folder) for folder, size, _ in rows}
        used = {folder: when for folder, _, when in rows}
        for folder in entries_to_evict(sizes, megabytes):
            if used[folder] < time.time():
                with reporting_failure(folder):
                    self._evict(folder, used[folder])

    def _enter(self, session: Session, folders: Collection[str]) -> None:
        if folders:
            enter = insert(session, CacheEntry).on_conflict_do_update(
                index_elements=["folder"], set_={"size": None}
            )
            session.connection().execute(enter, [{"folder": each} for each in sorted(folders)])

    def _measure(self, folder: str) -> int:
        size = self.store.backend.size(folder)
        with self.sessions.begin() as session:
            session.execute(sql.update(CacheEntry).filter_by(folder=folder).values(size=size))
        return size

    def _evict(self, folder: str, used: float) -> None:
        """Evict a folder while its row is locked, unless it has been used since `used`."""
        lock = sql.update(StoredFolder).filter_by(folder=folder, used=used).where(~_KEPT)
        with self.sessions.begin() as session:
            if session.connection().execute(lock.values(used=used)).rowcount:
                session.execute(sql.delete(CacheEntry).filter_by(folder=folder))
                if folder.endswith(EXPORT):
                    session.execute(sql.delete(StoredFolder).filter_by(folder=folder))
                self.store.evict(folder)


def _pin(folder: str, seconds: float = SECONDS_TO_READ) -> sql.Update:
    """Protect a folder while a request reads it, by setting its time of use in the near future."""
    until = time.time() + seconds
    pin = sql.update(StoredFolder).filter_by(folder=folder).where(StoredFolder.used < until)
    return pin.values(used=until)
