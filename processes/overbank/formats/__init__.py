"""Reading and writing users' files, for every interface.

Each data type has a module here of the same name, imported only when needed, with:

- `read(source)`, which reads a value from a file;
- `normalise(value, note)`, which puts any value in the form that processes expect;
- `write(value, path)`.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.types import FEATURES, TABLE, DataType
from overbank.formats import archive
from overbank.formats.source import Source
from overbank.formats.suffixes import ARCHIVE, suffix_of, type_for

__all__ = ["FormatError", "Source", "normalise", "read", "write"]


def read(source: Source, accepted: Sequence[DataType]) -> Any:
    """Read a file as the first of the accepted types that its ending fits."""
    if not source.path.exists():
        raise FormatError(f"there is no file {source.path}")
    data_type = type_for(source.path.name, suffix_of(source.path), accepted)
    if data_type == TABLE and FEATURES in accepted and {"crs", "x", "y"} & set(source.options):
        data_type = FEATURES
    if suffix_of(source.path) not in (ARCHIVE, ".kmz"):
        return _module(data_type).read(source)
    with archive.unpacked(source, accepted) as member:
        return read(member, accepted)


def normalise(value: Any, data_type: DataType, note: Note) -> Any:
    return _module(data_type).normalise(value, note)


def write(value: Any, data_type: DataType, path: Path) -> None:
    _module(data_type).write(value, path)


def _module(data_type: DataType) -> Any:
    return import_module(f"{__name__}.{data_type.name}")
