"""The store's folders. A result is written aside and then renamed, so it appears whole."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from blake3 import blake3
from pydantic import BaseModel

from overbank import formats
from overbank.api.types import DATA_TYPES, JSON, DataType
from overbank.store import codecs
from overbank.store.reference import Stored

TYPES_BY_NAME = {data_type.name: data_type for data_type in (*DATA_TYPES.values(), JSON)}


class Manifest(BaseModel):
    """What a result holds and what made it."""

    format: Literal[1] = 1
    process: str
    version: str
    outputs: dict[str, str]
    notes: list[str]


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        for folder in ("results", "exports", "uploads", "scratch"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)

    def find(self, key: str) -> Manifest | None:
        path = self.root / "results" / key / ".manifest.json"
        return Manifest.model_validate_json(path.read_bytes()) if path.exists() else None

    def outputs(self, key: str) -> dict[str, Stored]:
        """A result's outputs, of which there are none if it is not in the store."""
        manifest = self.find(key)
        types = manifest.outputs if manifest else {}
        return {name: Stored(key, name, TYPES_BY_NAME[kind]) for name, kind in types.items()}

    def save(
        self,
        key: str,
        process: str,
        version: str,
        outputs: Mapping[str, tuple[DataType, Any]],
        notes: Sequence[str],
    ) -> None:
        types = {name: data_type.name for name, (data_type, _) in outputs.items()}
        manifest = Manifest(process=process, version=version, outputs=types, notes=list(notes))
        with self._publishing(self.root / "results" / key) as folder:
            for name, (data_type, value) in outputs.items():
                codecs.save(value, data_type, folder, name)
            (folder / ".manifest.json").write_text(manifest.model_dump_json(), encoding="utf-8")

    def open(self, stored: Stored) -> Any:
        """An output's value. Rasters and stacks are lazy."""
        return codecs.load(stored.data_type, self.root / "results" / stored.key, stored.output)

    def export(self, stored: Stored) -> Path:
        """An output as a file for the user, made when first asked for."""
        folder = self.root / "exports" / f"{stored.key}-{stored.output}"
        name = stored.output + stored.data_type.suffix
        if not folder.exists():
            with self._publishing(folder) as draft:
                formats.write(self.open(stored), stored.data_type, draft / name)
        return folder / name

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the store's own disk."""
        with TemporaryDirectory(dir=self.root / "scratch") as folder:
            yield Path(folder)

    def add_upload(self, file: Path) -> Path:
        """Move a finished file out of `scratch`, into a folder named for its name and content."""
        hasher = blake3(file.name.encode() + b"/").update_mmap(file)
        folder = self.root / "uploads" / hasher.hexdigest(20)
        with self._publishing(folder) as draft:
            shutil.move(file, draft)
        return folder / file.name

    def upload(self, key: str, name: str) -> Path | None:
        path = self.root / "uploads" / key / name
        plain = key.isalnum() and len(key) == 40 and len(name.encode()) < 256
        return path if plain and path.name == name and path.is_file() else None

    @contextmanager
    def _publishing(self, folder: Path) -> Iterator[Path]:
        with self.scratch() as scratch:
            draft = scratch / "draft"
            draft.mkdir()
            yield draft
            try:
                draft.rename(folder)
            except OSError:
                # Another worker got there first, with the same content.
                if not folder.exists():
                    raise
