"""Getting the files that a client names, only from allowed places and within a size limit."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote

import httpx

from overbank.core.errors import FormatError, InputError
from overbank.engine.plan import FromFile
from overbank.engine.request import Href
from overbank.formats.suffixes import with_suffix_for
from overbank.server.web import outbound
from overbank.server.web.errors import ProblemError

DOWNLOAD_TIMEOUT = 3600


@asynccontextmanager
async def download(
    label: str, data: Href, private_hosts: Collection[str], megabytes: int
) -> AsyncIterator[tuple[str, AsyncIterator[bytes]]]:
    """Yield a safe name for the file at an href, and its content in chunks."""
    try:
        async with (
            asyncio.timeout(DOWNLOAD_TIMEOUT),
            outbound.request(label, data.href, private_hosts) as response,
        ):
            headers = response.headers
            if headers.get("content-encoding", "gzip") not in ("gzip", "identity"):
                raise InputError(label, "its href answers in an encoding that was not asked for")
            kind = data.media_type or headers.get("content-type", "")
            name = file_name(label, httpx.URL(data.href).path, kind)
            yield name, limited(response.aiter_bytes(), headers, megabytes, label)
    except TimeoutError:
        raise InputError(label, "its href took over an hour to fetch") from None


def local_file(href: str, folders: Collection[Path]) -> FromFile:
    """Resolve a file URL. With its links followed, it must lie in one of these folders."""
    try:
        path = Path(unquote(href.removeprefix("file://"))).resolve()
        members = [path, *(each.resolve() for each in path.rglob("*"))] if folders else [path]
    except (OSError, RuntimeError, ValueError):
        raise FormatError("its href is not a URL") from None
    if not all(any(map(member.is_relative_to, folders)) for member in members):
        raise FormatError(
            "a file URL must lie in a folder that the operator has listed under the setting "
            "folders. Send the file itself instead."
        )
    return FromFile(href=href, path=str(path), options={})


def file_name(label: str, name: str, kind: str) -> str:
    name = with_suffix_for(name, kind)
    if not Path(name).suffix:
        raise InputError(label, "give the file a name with an ending, as in dem.tif, or a type")
    return name


async def limited(
    chunks: AsyncIterable[bytes], headers: Mapping[str, str], megabytes: int, what: str
) -> AsyncIterator[bytes]:
    """Yield a body's chunks, and raise a 413 once its stated or actual size is over the limit."""
    refusal = ProblemError(413, f"{what} is larger than the limit of {megabytes:,} MB.")
    if int(headers.get("content-length", 0)) > megabytes * 2**20:
        raise refusal
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > megabytes * 2**20:
            raise refusal
        yield chunk
