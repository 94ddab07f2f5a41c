"""An execute request's inputs to what the engine takes. A client's text is never a path."""

import base64
import json
import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool

from overbank import formats
from overbank.api import InputError
from overbank.api.ports import Port
from overbank.api.types import JSON, TABLE
from overbank.formats.source import FormatError, Source, parse_options
from overbank.server.fetch import fetch
from overbank.server.service import Service
from overbank.server.uploads import file_name, keep
from overbank.store.reference import Stored


async def resolve(service: Service, port: Port, given: Any) -> Any:
    if given is None:
        return None
    try:
        if not port.data_types:
            return await _json_value(service, port, given)
        if port.shape == "named":
            named = _unwrapped(given)
            if not isinstance(named, dict) or isinstance(named.get("href"), str):
                raise FormatError('give each of these a name, as in {"rain": {"href": ...}}')
            return {name: await _data(service, port, item) for name, item in named.items()}
        if port.repeats and isinstance(given, list):
            return [await _data(service, port, item) for item in given]
        return await _data(service, port, given)
    except FormatError as error:
        raise InputError(port.name, str(error)) from None


def _is_link(given: Any) -> bool:
    return isinstance(given, dict) and isinstance(given.get("href"), str)


def _unwrapped(given: Any) -> Any:
    qualified = isinstance(given, dict) and set(given) <= {
        "value",
        "mediaType",
        "encoding",
        "schema",
    }
    return given.get("value", given) if qualified else given


async def _json_value(service: Service, port: Port, given: Any) -> Any:
    if isinstance(given, list):
        return [_unwrapped(item) for item in given]
    if not _is_link(given):
        return _unwrapped(given)
    found = await _link(service, port.name, given)
    if isinstance(found, Source):
        return await run_in_threadpool(formats.read, found, [JSON])
    if found.data_type != JSON:
        raise FormatError(f"wrong type: this input takes a value, but got {found.data_type.name}")
    return await run_in_threadpool(service.store.open, found)


async def _data(service: Service, port: Port, given: Any) -> Source | Stored:
    if _is_link(given):
        return await _link(service, port.name, given)
    value = _unwrapped(given)
    qualifiers = given if value is not given else {}
    media_type = str(qualifiers.get("mediaType") or port.data_types[0].media_type)
    if isinstance(value, dict) and ("type" in value or "overbank_model" in value):
        content, media_type = json.dumps(value).encode(), JSON.media_type
    elif not isinstance(value, str):
        raise FormatError('wrong type: give {"href": ...}, or the file in base64 as {"value": ...}')
    elif qualifiers.get("encoding") != "base64" and re.search(
        f"json|{TABLE.media_type}", media_type
    ):
        content = value.encode(errors="replace")
    else:
        try:
            content = base64.b64decode("".join(value.split()), validate=True)
        except ValueError:
            raise FormatError(
                'this is not base64. To use a file, POST it to /uploads and give {"href": ...}'
            ) from None

    async def chunks() -> AsyncIterator[bytes]:
        yield content

    return Source(await keep(service, file_name(port.name, "inline", media_type), chunks()))


async def _link(service: Service, label: str, link: dict[str, Any]) -> Source | Stored:
    href, _, fragment = link["href"].partition("#")
    options = parse_options(fragment)
    if "\0" in unquote(href):
        raise FormatError("its href is not a URL")
    for url in service.config.own_urls:
        if href.startswith(f"{url}/"):
            found = await run_in_threadpool(_own, service, unquote(href.removeprefix(url)))
            if isinstance(found, Path):
                return Source(found, options)
            if options:
                return Source(await run_in_threadpool(service.store.export, found), options)
            return found
    if href.startswith("file://"):
        return Source(_shared_file(service, unquote(href.removeprefix("file://"))), options)
    return Source(await fetch(service, label, href, str(link.get("type") or "")), options)


def _own(service: Service, path: str) -> Path | Stored:
    """One of this server's own files, which is read from the store with no download."""
    match path.split("/"):
        case ["", "uploads", key, name] if upload := service.store.upload(key, name):
            return upload
        case ["", "jobs", id, "results", output] if job := service.jobs.get(id):
            if job.result is None:
                raise FormatError(f"job {id} has no results: its status is {job.status}")
            outputs = service.store.outputs(job.result)
            if output not in outputs:
                raise FormatError(f"job {id} has the outputs {', '.join(outputs)}, not {output}")
            return outputs[output]
    raise FormatError(f"this server has no upload or result at {path}")


def _shared_file(service: Service, location: str) -> Path:
    path = Path(location).resolve()
    if not any(path.is_relative_to(folder) for folder in service.config.settings.folders):
        raise FormatError(
            "a file URL must lie in a folder listed under overbank.folders; upload the file instead"
        )
    return path
