"""A process's docstring in NumPy's style, made from its declaration."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

from overbank.core.ports import Port
from overbank.core.process import Process
from overbank.core.types import STACK
from overbank.engine.description import value_schema
from overbank.engine.registry import Registry
from overbank.functions.signatures import input_type, output_type

WIDTH, INDENT = 88, "    "


def docstring(process: Process[Any], name: str, registry: Registry) -> str:
    """`name` is the function's. The registry supplies the factors, samplers and learners."""
    sections = {
        "Parameters": [_parameter(port, registry) for port in process.inputs.values()],
        "Returns": [
            _entry(f"{port.name} : {output_type(port)}", [port.description])
            for port in process.outputs.values()
        ],
        "Examples": [process.example or _example(process, name)],
    }
    prose = [fill(paragraph, WIDTH) for paragraph in process.paragraphs]
    titled = [
        "\n".join([title, "-" * len(title), *entries])
        for title, entries in sections.items()
        if entries
    ]
    return "\n\n".join([*prose, *titled])


def _parameter(port: Port, registry: Registry) -> str:
    heading = f"{port.name} : {_in_words(port)}"
    if not port.required:
        heading += ", optional" if port.default is None else f", default {port.default!r}"
    return _entry(heading, list(_remarks(port, registry)))


def _in_words(port: Port) -> str:
    if not port.data_types:
        return input_type(port).removesuffix(" | None")
    one = f"{', '.join(each.python_class for each in port.data_types)} or path"
    return {"one": one, "named": f"dict from name to {one}"}.get(
        port.shape, f"{one}, or a list of them"
    )


def _remarks(port: Port, registry: Registry) -> Iterator[str]:
    yield port.description
    if port.registered and (offered := registry.section(port.registered)):
        yield f"Choose from {', '.join(f'{name} ({offered[name].title})' for name in offered)}"
    if port.examples:
        yield f"Example: {' or '.join(map(repr, port.examples))}"


def _entry(heading: str, remarks: list[str]) -> str:
    text = " ".join(f"{remark.removesuffix('.')}." for remark in remarks if remark)
    body = fill(
        text, WIDTH, initial_indent=INDENT, subsequent_indent=INDENT, break_on_hyphens=False
    )
    return f"{heading}\n{body}".rstrip()


def _example(process: Process[Any], name: str) -> str:
    """A call with the required inputs alone."""
    required = [port for port in process.inputs.values() if port.required]
    arguments = ", ".join(f"{port.name}={_example_value(port)}" for port in required)
    lines = [
        f"result = {name}({arguments})",
        *(f"result.{output}" for output in list(process.outputs)[:1]),
        "result.save('results')",
    ]
    return "\n".join(f">>> {line}" for line in lines)


def _example_value(port: Port) -> str:
    if port.examples:
        return repr(port.examples[0])
    if not port.data_types:
        return next(map(repr, value_schema(port).get("enum", [])), "...")
    # A stack is written as a folder.
    suffix = "" if port.data_types[0] == STACK else port.data_types[0].suffix
    return repr({"name": f"name{suffix}"} if port.shape == "named" else port.name + suffix)
