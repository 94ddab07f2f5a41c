"""The settings that a worker needs: where the store and the database are, and a job's limits."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import sqlalchemy as sql

from overbank.engine.database.connection import Sessions, connect
from overbank.store.backends import Backend, BucketBackend, DiskBackend

_connected = cache(connect)


@dataclass(frozen=True)
class Deployment:
    """Fields that may hold a password are left out of the repr, which Dask logs on a failure."""

    database: str | sql.URL = field(repr=False)
    store: str = field(repr=False)
    store_options: str = field(repr=False)
    """The bucket's options as JSON text, which keeps this class hashable."""
    max_cells: int
    max_memory_mb: int | None
    log_level: str

    def sessions(self) -> Sessions:
        return _connected(self.database)

    @property
    def is_remote(self) -> bool:
        return "://" in self.store

    def backend(self, scratch: Path) -> Backend:
        if self.is_remote:
            return BucketBackend(self.store, json.loads(self.store_options), scratch)
        return DiskBackend(Path(self.store), scratch)

    def scratch(self, local: Path) -> Path:
        """Return the folder for drafts: inside a store on disk, or under `local` for a bucket."""
        return (local if self.is_remote else Path(self.store)) / "scratch"
