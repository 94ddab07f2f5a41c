"""Reading an execute request, nested processes and all, into a plan. Nothing is run or fetched."""

import base64
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from overbank.api import InputError, Process
from overbank.api.errors import hint
from overbank.api.ports import Port
from overbank.api.types import JSON, TABLE, TYPES_BY_NAME
from overbank.engine import inputs
from overbank.engine.plan import Call, Found, FromFile, FromResult, FromStep, Link, Links, Plan
from overbank.engine.registry import Registry
from overbank.formats import FormatError, Source
from overbank.formats.suffixes import suffix_of, type_for
from overbank.store.reference import Stored

MOST_DEPTH, MOST_PROCESSES = 24, 1000
QUALIFIERS = {"value", "mediaType", "encoding", "schema"}


@dataclass(frozen=True)
class Href:
    href: str
    media_type: str


@dataclass(frozen=True)
class Inline:
    content: bytes
    media_type: str


type Locate = Callable[[str, Href | Inline], Found | None]
"""From an input's name and its data to where that lies, or None if it is yet to be fetched."""

AWAITED = FromFile(href="", path="", options={})


@dataclass
class Reader:
    registry: Registry
    locate: Locate
    own_urls: Collection[str] = ()
    """Those under which a process may be named by its URL. With none, any will do."""
    calls: list[Call] = field(default_factory=list)
    visited: int = 0

    def plan(self, process: Process[Any], given: Mapping[str, Any]) -> Plan:
        self._call(process, given, "")
        return Plan(calls=self.calls)

    def process(self, name: object) -> Process[Any]:
        url, _, id = str(name).rpartition("/processes/")
        if url and self.own_urls and url not in self.own_urls:
            raise InputError("process", "only this server's own processes can be run")
        return self.registry.find(id)

    def _call(self, process: Process[Any], given: Mapping[str, Any], path: str) -> int:
        self.visited += 1
        if path.count(".") > MOST_DEPTH or self.visited > MOST_PROCESSES:
            limit = f"{MOST_DEPTH} levels or {MOST_PROCESSES:,} processes"
            raise InputError("request", f"it nests more than the limit of {limit}")
        call = Call(process=process.id, values={}, links={}, path=path)
        for name, value in given.items():
            port = process.inputs.get(name)
            if port and value is not None and (port.data_types or _refers(value)):
                call.links[name] = self._links(port, value, path)
            else:
                call.values[name] = _unwrapped(value)
        try:
            standing_in = call.inputs(lambda name, link: self._stand_in(process.inputs[name], link))
            call.values = inputs.parameters(
                process, inputs.check(process, standing_in, self.registry)
            )
        except InputError as error:
            raise InputError(path + error.name, error.cause) from None
        for place, earlier in enumerate(self.calls):
            if _identity(earlier) == _identity(call):
                return place
        self.calls.append(call)
        return len(self.calls) - 1

    def _links(self, port: Port, given: Any, path: str) -> Links:
        if port.shape == "named":
            named = _unwrapped(given)
            if not isinstance(named, dict) or _refers(named):
                cause = 'give each of these a name, as in {"rain": {"href": ...}}'
                raise InputError(path + port.name, cause)
            return {name: self._link(port, item, path) for name, item in named.items()}
        if port.data_types and port.repeats and isinstance(given, list):
            return [self._link(port, item, path) for item in given]
        return self._link(port, given, path)

    def _link(self, port: Port, given: Any, path: str) -> Link:
        label = path + port.name
        if _refers(given) and "process" in given:
            return self._nested(given, label)
        with inputs.naming(label):
            data = Href(given["href"], str(given.get("type") or "")) if _refers(given) else None
            return self.locate(label, data or _inline(port, given)) or AWAITED

    def _nested(self, given: Mapping[str, Any], label: str) -> FromStep:
        with inputs.naming(label):
            process = self.process(given["process"])
            nested, outputs = given.get("inputs") or {}, given.get("outputs") or {}
            well_formed = isinstance(nested, dict) and isinstance(outputs, dict)
            if not well_formed or len(outputs) > 1 or set(given) - {"process", "inputs", "outputs"}:
                raise FormatError(
                    'write a nested process as {"process": ID, "inputs": {...}, "outputs": '
                    "{NAME: {}}}, with one output or none"
                )
            output = str(next(iter(outputs or process.outputs)))
            if output not in process.outputs:
                raise FormatError(f"{process.id} gives no {output}{hint(output, process.outputs)}")
        return FromStep(step=self._call(process, nested, f"{label}."), output=output)

    def _stand_in(self, port: Port, link: Link) -> Source | Stored:
        """Something of the type that a link will give, to be checked in its place."""
        accepted = port.data_types or (JSON,)
        if isinstance(link, FromStep):
            made = self.registry.processes[self.calls[link.step].process].outputs[link.output]
            if not (made.data_types or port.data_types or _fits(made, port)):
                cause = f"this input takes {_json_type(port)}, but got {_json_type(made)}"
                raise InputError(port.name, f"wrong type: {cause}")
            offered = made.data_types or (JSON,)
            return Stored("", "", next((each for each in offered if each in accepted), offered[0]))
        if isinstance(link, FromResult):
            stored = Stored("", "", TYPES_BY_NAME[link.type])
            return Source(Path()) if link.options else stored
        if link is not AWAITED:
            file = Path(link.path if isinstance(link, FromFile) else link.name)
            with inputs.naming(port.name):
                suffix = suffix_of(file) if file.is_absolute() else file.suffix.lower()
                type_for(file.name, suffix, accepted)
        return Source(Path())


def _refers(given: Any) -> bool:
    return isinstance(given, dict) and isinstance(given.get("process", given.get("href")), str)


def _unwrapped(given: Any) -> Any:
    if isinstance(given, list):
        return [_unwrapped(item) for item in given]
    qualified = isinstance(given, dict) and set(given) <= QUALIFIERS
    return given.get("value", given) if qualified else given


def _inline(port: Port, given: Any) -> Inline:
    value = _unwrapped(given)
    qualifiers = given if isinstance(given, dict) and value is not given else {}
    media_type = str(qualifiers.get("mediaType") or port.data_types[0].media_type)
    if isinstance(value, dict) and ("type" in value or "overbank_model" in value):
        return Inline(json.dumps(value, default=str).encode(), JSON.media_type)
    if not isinstance(value, str):
        raise FormatError('wrong type: give {"href": ...}, or the file in base64 as {"value": ...}')
    is_text = "json" in media_type or TABLE.media_type in media_type
    if is_text and qualifiers and qualifiers.get("encoding") != "base64":
        return Inline(value.encode(errors="replace"), media_type)
    try:
        return Inline(base64.b64decode("".join(value.split()), validate=True), media_type)
    except ValueError:
        if is_text and "\n" in value:
            return Inline(value.encode(errors="replace"), media_type)
        raise FormatError('this is not base64. To name a file, give {"href": ...}') from None


def _identity(call: Call) -> str:
    """As text, since the order of named layers counts."""
    links = call.model_dump()["links"]
    return json.dumps([call.process, call.values, sorted(links.items())])


def _json_type(port: Port) -> str:
    schema = port.adapter.json_schema()
    options = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    return str(options[0].get("type", "any")) if len(options) == 1 else "any"


def _fits(made: Port, port: Port) -> bool:
    given, wanted = _json_type(made), _json_type(port)
    widened = (given, wanted) == ("integer", "number") or (port.repeats and given != "object")
    return given == wanted or "any" in (given, wanted) or widened
