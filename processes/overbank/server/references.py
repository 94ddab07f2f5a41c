"""Finding the data that a request names. A client's text is never a path."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import httpx
from starlette.concurrency import run_in_threadpool

from overbank.api import InputError, Process
from overbank.engine.plan import Found, FromFile, FromResult, FromUpload, Plan
from overbank.engine.request import Href, Inline, Reader
from overbank.formats.source import FormatError, parse_options, without_secrets
from overbank.server import outbound
from overbank.server.bodies import limited
from overbank.server.problems import ProblemError
from overbank.server.results import find_output
from overbank.server.service import Caller
from overbank.server.status import find_job
from overbank.server.uploads import file_name, find_upload, keep

SECONDS_TO_FETCH = 3600


async def make_plan(caller: Caller, process: Process[Any], inputs: Mapping[str, Any]) -> Plan:
    """Check the whole request; only then fetch its files, and check it again with them.

    They are fetched for every request, so a file that has changed is never mistaken for the old.
    """
    finder = Finder(caller)
    plan = await run_in_threadpool(finder.plan, process, inputs)
    if finder.awaited:
        for data, label in finder.awaited.items():
            await finder.fetch(label, data)
        plan = await run_in_threadpool(finder.plan, process, inputs)
    plan.origins = finder.origins
    return plan


@dataclass
class Finder:
    caller: Caller
    awaited: dict[Href | Inline, str] = field(default_factory=dict)
    fetched: dict[Href | Inline, FromUpload] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)

    @property
    def own_urls(self) -> set[str]:
        return {self.caller.url, *self.caller.service.config.own_urls}

    def plan(self, process: Process[Any], inputs: Mapping[str, Any]) -> Plan:
        return Reader(self.caller.service.registry, self.locate, self.own_urls).plan(
            process, inputs
        )

    def locate(self, label: str, data: Href | Inline) -> Found | None:
        if isinstance(data, Inline):
            return self._arrived(label, data)
        href, mark, fragment = data.href.partition("#")
        options = parse_options(fragment)
        if "\0" in unquote(data.href):
            raise FormatError("its href is not a URL")
        own = next((url for url in self.own_urls if href.startswith(f"{url}/")), None)
        found: Found | None
        if own or href.startswith("file://"):
            found = self._own(href.removeprefix(own)) if own else self._in_folders(href)
        elif (found := self._arrived(label, Href(href, data.media_type))) is None:
            return None
        return found.model_copy(update={"href": found.href + mark + fragment, "options": options})

    async def fetch(self, label: str, data: Href | Inline) -> None:
        if isinstance(data, Inline):
            name = file_name(label, "inline", data.media_type)
            self.fetched[data] = await keep(self.caller, name, _one(data.content))
            return
        try:
            async with asyncio.timeout(SECONDS_TO_FETCH):
                self.fetched[data] = kept = await self._download(label, data)
        except TimeoutError:
            raise InputError(label, "its href took over an hour to fetch") from None
        self.origins[kept.href] = without_secrets(data.href)

    async def _download(self, label: str, data: Href) -> FromUpload:
        settings = self.caller.service.settings
        async with outbound.request(label, data.href, settings.private_hosts) as response:
            headers = response.headers
            if headers.get("content-encoding", "gzip") not in ("gzip", "identity"):
                raise InputError(label, "its href answers in an encoding that was not asked for")
            kind = data.media_type or headers.get("content-type", "")
            name = file_name(label, httpx.URL(data.href).path, kind)
            chunks = limited(response.aiter_bytes(), headers, settings.max_file_mb, label)
            return await keep(self.caller, name, chunks)

    def _arrived(self, label: str, data: Href | Inline) -> Found | None:
        self.awaited.setdefault(data, label)
        return self.fetched.get(data)

    def _own(self, path: str) -> Found:
        """One of this server's own files, which is read from the store with no download."""
        try:
            match unquote(path).split("/"):
                case ["", "uploads", key, name]:
                    return find_upload(self.caller, key, name)
                case ["", "jobs", id, "results", name]:
                    stored = find_output(self.caller, find_job(self.caller, id), name)
                    about = {"output": stored.output, "type": stored.data_type.name}
                    return FromResult(href=path, result=stored.key, options={}, **about)
        except ProblemError as error:
            raise FormatError(str(error)) from None
        raise FormatError(f"this server has no upload or result at {path}")

    def _in_folders(self, href: str) -> Found:
        folders = self.caller.service.settings.folders
        try:
            path = Path(unquote(href.removeprefix("file://"))).resolve()
            members = [path, *(each.resolve() for each in path.glob("*"))] if folders else [path]
        except (OSError, RuntimeError):
            raise FormatError("its href is not a URL") from None
        if not all(any(map(member.is_relative_to, folders)) for member in members):
            raise FormatError(
                "a file URL must lie in a folder listed under overbank.folders; upload it instead"
            )
        return FromFile(href=href, path=str(path), options={})


async def _one(content: bytes) -> AsyncIterator[bytes]:
    yield content
