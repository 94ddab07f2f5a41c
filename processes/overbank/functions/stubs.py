"""A type stub for a module's processes, which shows editors and mypy their real parameters.

No annotation of `@process` could do it, since Python's types cannot say "or a path" of each input.
"""

from inspect import getdoc
from textwrap import indent
from types import ModuleType
from typing import Any

from overbank.core.errors import InputError
from overbank.core.process import Process
from overbank.engine.registry import Registry
from overbank.functions.docstrings import INDENT, docstring
from overbank.functions.results import ProcessResult
from overbank.functions.signatures import input_type, output_type, result_name

HEADER = """\
# Generated from the processes' declarations by `overbank stub {module}`. Do not edit it.
# ruff: noqa
# fmt: off

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, type_check_only

from xarray import DataArray, Dataset

from overbank.api import Explanation, Features as GeoDataFrame, Model, Table as DataFrame"""

# For an output named `index` or `count`, which hides a method of tuples.
HIDES = "  # type: ignore[assignment]"

# This tells a type checker that the module has more names than the stub lists.
INCOMPLETE = "def __getattr__(name: str) -> Any: ..."


def stub_for(module: ModuleType) -> str:
    public = getattr(module, "__all__", None) or [
        name for name in vars(module) if not name.startswith("_")
    ]
    processes = {
        name: each for name in public if isinstance(each := getattr(module, name), Process)
    }
    if not processes:
        raise InputError("module", f"{module.__name__} has no process among its public names")
    parts = [HEADER.format(module=module.__name__)]
    parts += map(_result_class, dict.fromkeys(processes.values()))
    parts += (_function(name, process) for name, process in processes.items())
    parts += [INCOMPLETE] if len(processes) < len(public) else []
    return "\n\n".join(parts) + "\n"


def _result_class(process: Process[Any]) -> str:
    body = [
        f"{name}: {output_type(port)}{HIDES * hasattr(tuple, name)}\n{_quoted(port.description)}"
        for name, port in process.outputs.items()
    ]
    body.append("def save(self, folder: str | PathLike[str]) -> list[Path]:")
    body.append(indent(_quoted(str(getdoc(ProcessResult.save)).partition("\n")[0]), INDENT))
    heading = f"@type_check_only\nclass {result_name(process)}(NamedTuple):"
    return f"{heading}\n{indent('\n'.join(body), INDENT)}"


def _function(name: str, process: Process[Any]) -> str:
    lines: list[str] = []
    for port in process.inputs.values():
        parameter = process.parameters[port.name]
        if parameter.kind == parameter.KEYWORD_ONLY and "*," not in lines:
            lines.append("*,")
        simple = isinstance(port.default, str | int | float | None)
        default = "" if port.required else f" = {port.default!r}" if simple else " = ..."
        lines.append(f"{port.name}: {input_type(port)}{default},")
    # An empty registry, since the stub must not depend on which other plugins are installed.
    text = _quoted(docstring(process, name, Registry()) + "\n")
    parameters = indent("".join(f"{line}\n" for line in lines), INDENT)
    return f"def {name}(\n{parameters}) -> {result_name(process)}:\n{indent(text, INDENT)}"


def _quoted(text: str) -> str:
    return '"""' + text.replace("\\", "\\\\").replace('"', '\\"') + '"""'
