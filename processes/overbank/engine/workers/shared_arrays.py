"""Scratch arrays in the store, where every worker of a cluster can reach them."""

import math
import secrets
import shutil
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from zarr.storage import FsspecStore, LocalStore, WrapperStore

from overbank.core.tiles.scratch_arrays import ZarrArray
from overbank.core.tiles.windows import Window
from overbank.core.types import Array
from overbank.engine.database.queue import Claim, Queue
from overbank.engine.database.retention import reporting_failure
from overbank.store.backends import BucketBackend, DiskBackend

FOLDER = "scratch-arrays"


class SharedArray(ZarrArray):
    def __getitem__(self, window: Window) -> Array:
        """Fail if the array was being removed meanwhile, since Zarr reads a lost chunk as zeros."""
        values = super().__getitem__(window)
        self._opened()
        return values


@dataclass(frozen=True)
class SharedArrays:
    """Each array's folder names the claim that it was made under, and may go once that is lost."""

    backend: DiskBackend | BucketBackend

    def create(
        self, claim: Claim, shape: tuple[int, ...], dtype: Any, chunks: tuple[int, int]
    ) -> ZarrArray:
        """Make an array that is removed once nothing in this process refers to it."""
        name = f"{claim.job}.{claim.token}.{secrets.token_hex(8)}"
        array = SharedArray.create(self._store(name), shape, dtype, chunks)
        # Garbage may be collected on the very thread that does a bucket's requests.
        removal = threading.Thread(target=self._remove, args=(name,), daemon=True)
        weakref.finalize(array, removal.start).atexit = False
        return array

    def free_bytes(self) -> float:
        if isinstance(self.backend, BucketBackend):
            return math.inf
        return shutil.disk_usage(self.backend.root).free

    def sweep(self, queue: Queue) -> None:
        """Remove the arrays of every attempt that has ended or been killed."""
        for name in self._names():
            job, _, token = name.rpartition(".")[0].partition(".")
            if not queue.is_current(Claim(job, token, owner="")):
                self._remove(name)

    def _store(self, name: str) -> Any:
        if isinstance(backend := self.backend, BucketBackend):
            return FsspecStore.from_url(f"{backend.url}/{FOLDER}/{name}", backend.options)
        # Unwrapped, a local store's chunks would be written in place. Zarr itself writes each
        # aside and renames it, so a task that is killed or runs twice never leaves half of one.
        return WrapperStore(LocalStore(backend.root / FOLDER / name))

    def _names(self) -> list[str]:
        with suppress(FileNotFoundError):
            if isinstance(backend := self.backend, BucketBackend):
                paths = backend.files.ls(f"{backend.root}/{FOLDER}", detail=False)
                return [path.rstrip("/").rpartition("/")[2] for path in paths]
            return [path.name for path in (backend.root / FOLDER).iterdir()]
        return []

    def _remove(self, name: str) -> None:
        with reporting_failure(folder := f"{FOLDER}/{name}"):
            # The metadata goes first, so that a late reader finds out.
            self.backend.remove(f"{folder}/zarr.json")
            self.backend.remove(folder)
