"""Writing a run's outputs into the user's folder: all of them or none, and never over an input."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from overbank import formats
from overbank.api import InputError, OverbankError, Process
from overbank.api.types import JSON, STACK, DataType
from overbank.engine.outputs import typed


class OutputFolder:
    """Checks the folder when made, so that a bad one is refused before the work is done."""

    def __init__(self, path: Path, process: Process[Any], inputs: Mapping[str, Any]) -> None:
        self.path = path
        self.process = process
        existing = next(each for each in (path, *path.absolute().parents) if each.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise InputError("out", f"{existing} is not a folder that can be written to")
        sources = [source.path.resolve() for source in _sources(inputs)]
        for name, port in process.outputs.items():
            for data_type in port.data_types or (JSON,):
                target = path / _file_name(name, data_type)
                if any(source.is_relative_to(target.resolve()) for source in sources):
                    raise InputError("out", f"writing {target} would replace an input")
                if target.exists() and not _replaceable(target, data_type):
                    raise InputError("out", f"{target} is in the way; move it or choose another")

    def write(self, outputs: Any) -> dict[str, Path]:
        written = {}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.path, prefix=".writing-") as scratch:
                for name, (data_type, value) in typed(self.process, outputs).items():
                    written[name] = self.path / _file_name(name, data_type)
                    formats.write(value, data_type, Path(scratch, written[name].name))
                for target in written.values():
                    # An earlier stack goes whole: a layer left over would be read as a factor.
                    if target.is_dir():
                        target.rename(Path(scratch, f".old-{target.name}"))
                    Path(scratch, target.name).replace(target)
                    # GDAL would go on showing the statistics that it noted of the earlier file.
                    target.with_name(f"{target.name}.aux.xml").unlink(missing_ok=True)
        except OSError as error:
            raise OverbankError(f"the outputs could not be written: {error}") from None
        return written


def _file_name(name: str, data_type: DataType) -> str:
    return name if data_type == STACK else name + data_type.suffix


def _replaceable(target: Path, data_type: DataType) -> bool:
    """A stack's folder is replaced only if it holds nothing but an earlier stack."""
    if data_type != STACK:
        return target.is_file()
    from overbank.formats.raster import is_ours

    return target.is_dir() and all(
        is_ours(file) or file.name.endswith(".aux.xml") or file.name == ".DS_Store"
        for file in target.iterdir()
    )


def _sources(value: Any) -> Iterator[formats.Source]:
    if isinstance(value, formats.Source):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _sources(item)
