"""The store: results, the files made from them, and uploads."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from blake3 import blake3

from overbank import formats
from overbank.api import OverbankError
from overbank.api.types import RASTER, STACK, TYPES_BY_NAME, DataType
from overbank.formats.places import bounds_in_degrees
from overbank.store import codecs
from overbank.store.manifest import Manifest, Output, Record
from overbank.store.reference import Stored, result_folder, upload_folder
from overbank.store.shelves import MANIFEST, Shelf

FORMAT = 1

_exporting = [threading.Lock() for _ in range(64)]


class Store:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def require_format(self) -> None:
        """Mark a new store with its format, and refuse one that a later Overbank wrote."""
        try:
            found = json.loads(self.shelf.read("about", "format.json"))["format"]
        except FileNotFoundError:
            with self.shelf.draft() as draft:
                (draft / "format.json").write_text(json.dumps({"format": FORMAT}))
                self.shelf.publish(draft, "about")
            return
        if found != FORMAT:
            raise OverbankError(f"the store has format {found}, which needs a later Overbank")

    def find(self, key: str) -> Manifest | None:
        try:
            return Manifest.model_validate_json(self.shelf.read(result_folder(key), MANIFEST))
        except FileNotFoundError:
            return None

    def outputs(self, key: str) -> dict[str, Stored]:
        """A result's outputs, of which there are none if it is not in the store."""
        manifest = self.find(key)
        return {
            name: Stored(key, name, TYPES_BY_NAME[output.type])
            for name, output in (manifest.outputs if manifest else {}).items()
        }

    def save(
        self,
        key: str,
        outputs: Mapping[str, tuple[DataType, Any]],
        record: Record,
        versions: dict[str, str],
        notes: list[str],
    ) -> None:
        with self.shelf.draft() as draft:
            for name, (data_type, value) in outputs.items():
                codecs.save(value, data_type, draft, name)
            about = {name: _about(name, *output) for name, output in outputs.items()}
            manifest = Manifest(record=record, versions=versions, outputs=about, notes=notes)
            (draft / MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
            self.shelf.publish(draft, result_folder(key))

    def open(self, stored: Stored) -> Any:
        """An output's value. Rasters and stacks are lazy."""
        return codecs.load(stored, self.shelf)

    def export(self, stored: Stored, layer: str | None = None) -> Path:
        """An output, or one layer of a stack, as a file for the user."""
        name = stored.output + stored.data_type.suffix
        if stored.data_type not in codecs.SUFFIXES:
            return self.shelf.fetch(stored.folder, name)
        if layer is None or stored.data_type != STACK:
            return self.derived(
                stored.key, name, lambda to: formats.write(self.open(stored), stored.data_type, to)
            )
        name = f"{stored.output}.{layer}{RASTER.suffix}"
        return self.derived(
            stored.key, name, lambda to: formats.write(self.open(stored)[layer], RASTER, to)
        )

    def derived(self, key: str, name: str, write: Callable[[Path], None]) -> Path:
        """A file that is made from a result when first asked for, and is removed with it."""
        folder = f"{result_folder(key)}/{name}.export"
        with suppress(FileNotFoundError):
            return self.shelf.fetch(folder, name)
        # A map asks for many tiles at once, and one export serves them all.
        with _exporting[hash(folder) % len(_exporting)]:
            with suppress(FileNotFoundError):
                return self.shelf.fetch(folder, name)
            with self.shelf.draft() as draft:
                write(draft / name)
                self.shelf.publish(draft, folder)
        return self.shelf.fetch(folder, name)

    def upload(self, key: str, name: str) -> Path:
        return self.shelf.fetch(upload_folder(key), name)


def upload_key(owner: str, file: Path) -> str:
    """The same file from another owner has another key, and so tells nothing of the first."""
    return blake3(json.dumps([owner, file.name]).encode()).update_mmap(file).hexdigest(20)


def _about(name: str, data_type: DataType, value: Any) -> Output:
    rasters = {name: value} if data_type == RASTER else value if data_type == STACK else {}
    layers = {
        layer: {key: str(text) for key, text in rasters[layer].attrs.items()} for layer in rasters
    }
    shape = (value.sizes["y"], value.sizes["x"]) if layers else None
    bounds = bounds_in_degrees(value, data_type)
    return Output(type=data_type.name, bounds=bounds, shape=shape, layers=layers)
