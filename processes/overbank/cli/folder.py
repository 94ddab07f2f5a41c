"""Writing a run's outputs into the user's folder: all of them or none, and never over an input."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from overbank.api import InputError, OverbankError
from overbank.api.types import JSON, STACK, DataType
from overbank.engine.description import data_types
from overbank.engine.outputs import file_name


class OutputFolder:
    """Checks the folder when made, so that a bad one is refused before the work is done."""

    def __init__(self, path: Path, outputs: Mapping[str, Any], inputs: Sequence[Path]) -> None:
        """`outputs` is that part of the process's description."""
        self.path = path
        existing = next(each for each in (path, *path.absolute().parents) if each.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise InputError("out", f"{existing} is not a folder that can be written to")
        self.targets = {
            path / file_name(name, data_type): data_type
            for name, port in outputs.items()
            for data_type in data_types(port["schema"].get("items", port["schema"])) or (JSON,)
        }
        for target, data_type in self.targets.items():
            if any(source.resolve().is_relative_to(target.resolve()) for source in inputs):
                raise InputError("out", f"writing {target} would replace an input")
            if target.exists() and not _replaceable(target, data_type):
                raise InputError("out", f"{target} is in the way; move it or choose another")

    def fill(self, write: Callable[[Path], None]) -> list[Path]:
        """Have `write` fill a draft, and move its files in. Gives those that are outputs."""
        from overbank.formats import styles

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.path, prefix=".writing-") as scratch:
                write(Path(scratch))
                written = [self.path / file.name for file in Path(scratch).iterdir()]
                for target in written:
                    # An earlier stack goes whole: a layer left over would be read as a factor.
                    if target.is_dir() and target in self.targets:
                        target.rename(Path(scratch, f".old-{target.name}"))
                    if not styles.is_users(target):
                        Path(scratch, target.name).replace(target)
                    # GDAL would go on showing the statistics that it noted of the earlier file.
                    target.with_name(f"{target.name}.aux.xml").unlink(missing_ok=True)
        except OSError as error:
            raise OverbankError(f"the outputs could not be written: {error}") from None
        for target in self.targets:
            if target.exists() and target not in written:
                click.echo(f"Note: {target} was there before, and is not of this run.", err=True)
        return [target for target in self.targets if target in written]


def _replaceable(target: Path, data_type: DataType) -> bool:
    """A stack's folder is replaced only if it holds nothing but an earlier stack."""
    if data_type != STACK:
        return target.is_file()
    from overbank.formats.raster import is_ours

    return target.is_dir() and all(
        is_ours(file) or file.name.endswith(".aux.xml") or file.name == ".DS_Store"
        for file in target.iterdir()
    )
