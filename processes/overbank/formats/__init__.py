"""Users' files to and from the data types, once for every interface.

Each data type has a module here of the same name, imported only when needed, with:

- `read(source)`, a value from a file;
- `tidy(value, note)`, that value, or one from memory, in the form that processes are promised;
- `write(value, path)`.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from overbank.api.context import Note
from overbank.api.types import RASTER, STACK, DataType
from overbank.formats import archive
from overbank.formats.source import FormatError, Source
from overbank.formats.suffixes import ARCHIVE, suffix_of, type_for

__all__ = ["FormatError", "Source", "read", "tidy", "write"]


def read(source: Source, accepted: Sequence[DataType]) -> Any:
    """Read a file as the first of the accepted types that its ending fits."""
    if not source.path.exists():
        raise FormatError(f"there is no file {source.path}")
    data_type = type_for(source.path.name, suffix_of(source.path), accepted)
    if suffix_of(source.path) not in (ARCHIVE, ".kmz"):
        return _module(data_type).read(source)
    with archive.unpacked(source, accepted) as member:
        value = read(member, accepted)
        return value.load() if RASTER.holds(value) or STACK.holds(value) else value


def tidy(value: Any, data_type: DataType, note: Note) -> Any:
    return _module(data_type).tidy(value, note)


def write(value: Any, data_type: DataType, path: Path) -> None:
    _module(data_type).write(value, path)


def _module(data_type: DataType) -> Any:
    return import_module(f"{__name__}.{data_type.name}")
