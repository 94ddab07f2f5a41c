"""Models, which read and write their own files."""

from pathlib import Path

from overbank.core.context import Note
from overbank.core.types import Model
from overbank.formats.source import Source


def read(source: Source) -> Model:
    return Model.load(source.path)


def normalise(model: Model, note: Note) -> Model:
    return model


def write(model: Model, path: Path) -> None:
    model.save(path)
