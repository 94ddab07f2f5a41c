"""`@process`: one typed function, from which every interface is made."""

import inspect
import re
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, get_type_hints

from overbank.api.context import Context
from overbank.api.errors import PluginError
from overbank.api.ports import Port


class Process[Outputs]:
    """A declared process. Call it like its function, with paths or values in memory."""

    def __init__(
        self, function: Callable[..., Outputs], id: str, version: str, reusable: bool
    ) -> None:
        update_wrapper(self, function)
        self.function = function
        self.id = id
        self.version = version
        self.reusable = reusable
        title, _, details = (inspect.getdoc(function) or id).partition("\n\n")
        self.title = " ".join(title.split()).removesuffix(".")
        self.description = " ".join(f"{title} {details}".split())

        hints = get_type_hints(function, include_extras=True)
        parameters = dict(inspect.signature(function).parameters)
        _check_declaration(id, hints, list(parameters))
        self.context_name = next((name for name in parameters if hints[name] is Context), None)
        parameters.pop(self.context_name or "", None)
        self.inputs = {
            name: Port.read(name, hints[name], parameter.default)
            for name, parameter in parameters.items()
        }
        self.returns: Callable[..., Outputs] = hints["return"]
        self.outputs = {
            name: Port.read(name, annotation)
            for name, annotation in get_type_hints(self.returns, include_extras=True).items()
        }
        self.__signature__ = inspect.Signature(
            list(parameters.values()), return_annotation=self.returns
        )

    def __call__(self, *values: Any, **inputs: Any) -> Outputs:
        from overbank.engine.runner import Runner

        positional = self.__signature__.bind_partial(*values).arguments
        return Runner().run(self, dict(**positional, **inputs)).outputs

    def __repr__(self) -> str:
        return f"<process {self.id} {self.version}>"


def process[Outputs](
    *, id: str, version: str, reusable: bool = True
) -> Callable[[Callable[..., Outputs]], Process[Outputs]]:
    """Declare a function as a process. Raise `version` whenever its results change.

    One that is not `reusable` runs every time, as it must if its inputs do not settle its outputs.
    """
    return lambda function: Process(function, id, version, reusable)


def _check_declaration(id: str, hints: dict[str, Any], parameters: list[str]) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9-]*", id):
        raise PluginError(f"the process id {id!r} must be lower-case letters, digits and hyphens")
    if untyped := [name for name in parameters if name not in hints]:
        raise PluginError(f"process {id}: give {', '.join(untyped)} a type annotation")
    if not hasattr(hints.get("return"), "_fields"):
        raise PluginError(f"process {id}: annotate its return type with a NamedTuple of outputs")
