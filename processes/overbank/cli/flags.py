"""A flag for each input of a process, made from its OGC description."""

import json
from collections.abc import Mapping
from typing import Any

import click

from overbank.api import InputError
from overbank.engine.description import data_types, is_named


def option(name: str, port: Mapping[str, Any]) -> click.Option:
    """Every flag may repeat, so that one given twice by mistake is caught, not overridden."""
    schema = port["schema"]
    remarks = [port["description"].removesuffix(".") + "."]
    if port["maxOccurs"] != 1 or is_named(schema):
        remarks.append("Repeat for more.")
    if "enum" in schema:
        remarks.append(f"One of: {', '.join(map(str, schema['enum']))}.")
    if "default" in schema:
        remarks.append(f"[default: {schema['default']}]")
    if data_types(schema):
        metavar = "NAME=PATH" if is_named(schema) else "PATH"
    else:
        kind = schema.get("type", "value")
        metavar = {"object": "JSON", "string": "TEXT"}.get(kind, kind.upper())
    return click.Option(
        [f"--{name.replace('_', '-')}", name],
        multiple=True,
        required=bool(port["minOccurs"]),
        metavar=metavar,
        help=" ".join(remarks),
    )


def value(name: str, port: Mapping[str, Any], texts: tuple[str, ...]) -> Any:
    """A flag's texts, as an execute request would give them."""
    schema = port["schema"]
    if is_named(schema):
        pairs = [text.partition("=") for text in texts]
        named = {key: {"href": path} for key, _, path in pairs if path}
        if len(named) < len(pairs):
            raise InputError(name, "write each as NAME=PATH, with a name of its own")
        return {"value": named}
    values: list[Any] = list(texts)
    if data_types(schema):
        values = [{"href": text} for text in texts]
    elif schema.get("type") == "object":
        try:
            values = [{"value": json.loads(text)} for text in texts]
        except ValueError as error:
            raise InputError(name, f"this is not JSON: {error}") from None
    if port["maxOccurs"] != 1:
        return values
    if len(values) > 1:
        raise InputError(name, f"it takes one value, but got {len(values)}")
    return values[0]
