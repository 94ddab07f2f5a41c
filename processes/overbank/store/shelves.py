"""Where the store keeps its folders: on a disk or in a bucket. Each appears whole or not at all."""

import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

MANIFEST = ".manifest.json"
"""A folder of several files is there once this one is."""


class Shelf(ABC):
    """`scratch` is a local folder for drafts. A missing file raises FileNotFoundError."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        scratch.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder, to fill and then `publish`."""
        with TemporaryDirectory(dir=self.scratch) as parent:
            (draft := Path(parent, "draft")).mkdir()
            yield draft

    def sweep(self, seconds: float) -> None:
        """Remove what killed processes left in `scratch`, and copies that have long lain unused."""
        for path in self.scratch.iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - seconds:
                    shutil.rmtree(path, ignore_errors=True)

    @abstractmethod
    def publish(self, draft: Path, folder: str) -> None:
        """Two writers of one folder have the same content, so either may win."""

    @abstractmethod
    def read(self, folder: str, name: str) -> bytes: ...

    @abstractmethod
    def fetch(self, folder: str, name: str) -> Path:
        """The file, on this machine."""

    @abstractmethod
    def zarr(self, folder: str, name: str) -> Any:
        """What Zarr needs to read an array a chunk at a time."""

    @abstractmethod
    def remove(self, folder: str) -> None: ...


class Disk(Shelf):
    """Drafts are renamed into place, so `scratch` must be on the same disk."""

    def __init__(self, root: Path, scratch: Path | None = None) -> None:
        self.root = root.absolute()
        self.root.mkdir(parents=True, exist_ok=True)
        super().__init__(scratch or self.root / "scratch")

    def publish(self, draft: Path, folder: str) -> None:
        target = self.root / folder
        # Not within a result: one that has just been removed must not come back in part.
        if target.parent.parent == self.root:
            target.parent.mkdir(exist_ok=True)
        _rename_unless_there(draft, target)

    def read(self, folder: str, name: str) -> bytes:
        return (self.root / folder / name).read_bytes()

    def fetch(self, folder: str, name: str) -> Path:
        return (self.root / folder / name).resolve(strict=True)

    def zarr(self, folder: str, name: str) -> Path:
        return self.root / folder / name

    def remove(self, folder: str) -> None:
        with self.draft() as bin, suppress(FileNotFoundError):
            (self.root / folder).rename(bin / "removed")


class Bucket(Shelf):
    """Any fsspec URL. Nothing can be renamed there, so the manifest comes last and goes first."""

    def __init__(self, url: str, options: Mapping[str, Any], scratch: Path) -> None:
        from fsspec import url_to_fs

        super().__init__(scratch)
        self.url = url.rstrip("/")
        # Other machines write here too, so no listing may be remembered.
        self.options = {**options, "use_listings_cache": False}
        self.files, self.root = url_to_fs(self.url, **self.options)

    def publish(self, draft: Path, folder: str) -> None:
        paths = [path for path in draft.rglob("*") if path.is_file()]
        for last in (False, True):
            if batch := [path for path in paths if (path.name == MANIFEST) == last]:
                names = [path.relative_to(draft).as_posix() for path in batch]
                self.files.put(
                    list(map(str, batch)), [f"{self.root}/{folder}/{name}" for name in names]
                )

    def read(self, folder: str, name: str) -> bytes:
        return bytes(self.files.cat_file(f"{self.root}/{folder}/{name}"))

    def fetch(self, folder: str, name: str) -> Path:
        copies = self.scratch / f"{folder}/{name}".replace("/", "-")[:200]
        if not copies.exists():
            with self.draft() as draft:
                self.files.get_file(f"{self.root}/{folder}/{name}", str(draft / name))
                _rename_unless_there(draft, copies)
        os.utime(copies)
        return copies / name

    def zarr(self, folder: str, name: str) -> Any:
        from zarr.storage import FsspecStore

        return FsspecStore.from_url(f"{self.url}/{folder}/{name}", self.options, read_only=True)

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self.files.rm_file(f"{self.root}/{folder}/{MANIFEST}")
        if rest := self.files.find(f"{self.root}/{folder}"):
            self.files.rm(rest)
        for copies in self.scratch.glob(f"{folder.replace('/', '-')}-*"):
            shutil.rmtree(copies, ignore_errors=True)


def _rename_unless_there(draft: Path, target: Path) -> None:
    try:
        draft.rename(target)
    except OSError:
        if not target.exists():
            raise
