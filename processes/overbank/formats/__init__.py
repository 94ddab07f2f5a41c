"""Users' files to and from the data types, once for every interface.

Each data type has a module here of the same name, imported only when needed, with:

- `SUFFIXES`, the file endings that it reads;
- `read(source)`, a value from a file;
- `tidy(value, note)`, that value, or one from memory, in the form that processes are promised;
- `write(value, path)`.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from overbank.api.context import Note
from overbank.api.types import DataType
from overbank.formats.source import FormatError, Source

__all__ = ["FormatError", "Source", "read", "tidy", "write"]


def read(source: Source, accepted: Sequence[DataType]) -> Any:
    """Read a file as the first of the accepted types that its ending fits."""
    if not source.path.exists():
        raise FormatError(f"there is no file {source.path}")
    suffix = "/" if source.path.is_dir() else source.path.suffix.lower()
    for data_type in accepted:
        if suffix in _module(data_type).SUFFIXES:
            return _module(data_type).read(source)
    wanted = " or ".join(
        f"{each.name} ({', '.join(_module(each).SUFFIXES).replace('/', 'a folder')})"
        for each in accepted
    )
    raise FormatError(f"{source.path.name} is the wrong type of file; this input takes {wanted}")


def tidy(value: Any, data_type: DataType, note: Note) -> Any:
    return _module(data_type).tidy(value, note)


def write(value: Any, data_type: DataType, path: Path) -> None:
    _module(data_type).write(value, path)


def _module(data_type: DataType) -> Any:
    return import_module(f"{__name__}.{data_type.name}")
