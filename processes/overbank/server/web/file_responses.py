"""Responses that send a file."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

CHUNK = 2**16


class StoredFile(FileResponse):
    """Starlette answers Range and If-Range. This adds RFC 9110's conditions on the ETag."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.set_stat_headers(await run_in_threadpool(os.stat, self.path))
        asked = Headers(scope=scope if scope["method"] in ("GET", "HEAD") else {"headers": []})
        tag = self.headers["etag"]
        if "if-match" in asked and {"*", tag}.isdisjoint(_tags(asked, "if-match")):
            await Response(status_code=412)(scope, receive, send)
        elif is_unchanged(asked, tag):
            await Response(status_code=304, headers={"ETag": tag})(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def temporary_file(path: Path, media_type: str, headers: Mapping[str, str] = {}) -> Response:
    """Stream a file that may be deleted straight away, without holding it in memory."""
    length = {"Content-Length": str(path.stat().st_size)}
    return StreamingResponse(chunks(path.open("rb")), 200, {**headers, **length}, media_type)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK):
            yield chunk


def is_unchanged(asked: Headers, tag: str) -> bool:
    """Whether a request says that its sender already has what bears this ETag."""
    return not {"*", tag, f"W/{tag}"}.isdisjoint(_tags(asked, "if-none-match"))


def _tags(headers: Headers, name: str) -> set[str]:
    return {tag.strip() for line in headers.getlist(name) for tag in line.split(",")}
