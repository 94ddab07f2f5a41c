"""A process's OGC description, made from its declaration."""

from typing import Any

from overbank.api import Process
from overbank.api.ports import Port
from overbank.api.types import MODEL, TYPES_BY_NAME, DataType
from overbank.engine.registry import Registry

type Schema = dict[str, Any]

FORMAT = "overbank-"
"""With a data type's name, the `format` of its schema."""


def describe(process: Process[Any], registry: Registry) -> dict[str, Any]:
    return {
        "id": process.id,
        "version": process.version,
        "title": process.title,
        "description": process.description,
        "jobControlOptions": ["sync-execute", "async-execute", "dismiss"],
        "outputTransmission": ["value", "reference"],
        "inputs": {name: _input(port, registry) for name, port in process.inputs.items()},
        "outputs": {name: _output(port, registry) for name, port in process.outputs.items()},
    }


def data_types(schema: Schema) -> list[DataType]:
    """The other way: those of an input or output, from its schema. A JSON value has none."""
    named = schema.get("additionalProperties")
    schema = named if isinstance(named, dict) else schema
    formats = [option.get("format", "") for option in schema.get("oneOf", [schema])]
    return [TYPES_BY_NAME[each.removeprefix(FORMAT)] for each in formats if each.startswith(FORMAT)]


def is_named(schema: Schema) -> bool:
    """Whether an input takes several files, each under a name."""
    return "additionalProperties" in schema and bool(data_types(schema))


def _input(port: Port, registry: Registry) -> dict[str, Any]:
    """OGC describes a list by its items, and says how often they may occur."""
    schema = _schema(port, registry)
    if port.repeats:
        schema = schema["items"]
    elif not port.required and port.default is not None:
        schema["default"] = port.default
    occurs = {"minOccurs": int(port.required), "maxOccurs": "unbounded" if port.repeats else 1}
    return _output(port, registry) | occurs | {"schema": schema}


def _output(port: Port, registry: Registry) -> dict[str, Any]:
    return {"title": port.title, "description": port.description, "schema": _schema(port, registry)}


def _schema(port: Port, registry: Registry) -> Schema:
    if not port.data_types:
        generated = port.adapter.json_schema()
        schema = _to_openapi(generated, generated.get("$defs", {}))
        schema.pop("description", None)
        if port.registered:
            item = schema["items"] if port.repeats else schema
            item["enum"] = list(registry.section(port.registered))
        return schema
    options = [_data_schema(data_type) for data_type in port.data_types]
    schema = options[0] if len(options) == 1 else {"oneOf": options}
    if port.shape == "named":
        return {"type": "object", "additionalProperties": schema}
    return {"type": "array", "items": schema} if port.repeats else schema


def _data_schema(data_type: DataType) -> Schema:
    media_type = {"format": FORMAT + data_type.name, "contentMediaType": data_type.media_type}
    if data_type == MODEL:
        return {"type": "object"} | media_type
    encoding = {} if data_type.media_type.startswith("text/") else {"contentEncoding": "base64"}
    return {"type": "string"} | encoding | media_type


def _to_openapi(schema: Schema, definitions: Schema) -> Schema:
    """pydantic writes JSON Schema 2020; descriptions use the older OpenAPI 3.0 dialect."""
    schema = {key: value for key, value in schema.items() if key not in ("$defs", "title")}
    if reference := schema.pop("$ref", None):
        return _to_openapi(definitions[reference.rpartition("/")[2]] | schema, definitions)
    if "anyOf" in schema:
        options = [option for option in schema.pop("anyOf") if option.get("type") != "null"]
        if len(options) == 1:
            return _to_openapi(options[0] | schema, definitions)
        schema["anyOf"] = [_to_openapi(option, definitions) for option in options]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    for bound in ("Minimum", "Maximum"):
        if f"exclusive{bound}" in schema:
            schema |= {bound.lower(): schema[f"exclusive{bound}"], f"exclusive{bound}": True}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _to_openapi(schema[key], definitions)
    schema.pop("propertyNames", None)
    for name, member in schema.get("properties", {}).items():
        schema["properties"] = schema["properties"] | {name: _to_openapi(member, definitions)}
    return schema
