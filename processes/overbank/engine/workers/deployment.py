"""Where the store and the job records are, and a job's limits: all that a worker is told."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import sqlalchemy as sql

from overbank.engine.records.database import Sessions, connect
from overbank.store.shelves import Bucket, Disk, Shelf

_connected = cache(connect)


@dataclass(frozen=True)
class Deployment:
    """Dask prints a failed task's arguments, so whatever may hold a password is kept out."""

    database: str | sql.URL = field(repr=False)
    store: str = field(repr=False)
    store_options: str = field(repr=False)
    """As JSON."""
    max_cells: int
    max_memory_mb: int | None
    log_level: str

    def sessions(self) -> Sessions:
        return _connected(self.database)

    @property
    def is_remote(self) -> bool:
        return "://" in self.store

    def shelf(self, scratch: Path) -> Shelf:
        if self.is_remote:
            return Bucket(self.store, json.loads(self.store_options), scratch)
        return Disk(Path(self.store), scratch)

    def scratch(self, local: Path) -> Path:
        """A folder for drafts: beside a store on disk, or else under `local`."""
        return (local if self.is_remote else Path(self.store)) / "scratch"
