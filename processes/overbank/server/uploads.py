"""Clients' files: uploaded, sent inline or downloaded, and kept in the store."""

import re
from collections.abc import AsyncIterable
from pathlib import Path
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from overbank.api import InputError
from overbank.server.problems import ProblemError
from overbank.server.service import Service

SUFFIXES = {
    "image/tiff": ".tif",
    "image/geotiff": ".tif",
    "application/geopackage+sqlite3": ".gpkg",
    "application/geo+json": ".geojson",
    "application/json": ".json",
    "application/zip": ".zip",
    "text/csv": ".csv",
}


async def upload(request: Request) -> Response:
    service = Service.of(request)
    name = request.query_params.get("name", "upload")
    name = file_name("name", name, request.headers.get("content-type"))
    path = await keep(service, name, request.stream())
    href = f"{service.config.url}/uploads/{path.parent.name}/{quote(path.name)}"
    return JSONResponse({"href": href}, 201, {"Location": href})


def download(request: Request) -> Response:
    path = Service.of(request).store.upload(**request.path_params)
    if path is None:
        raise ProblemError(404, "There is no such upload.")
    # As an attachment of no particular type, so that an uploaded page cannot run in our origin.
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def file_name(label: str, name: str, media_type: str | None) -> str:
    """A name that is safe on disk, with the ending that tells how to read the file."""
    name = re.sub(r"[^\w .()+-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(" .") or "file"
    suffix = SUFFIXES.get((media_type or "").partition(";")[0].strip().lower())
    if Path(name).suffix:
        return name
    if suffix is None:
        raise InputError(label, "give the file a name with an ending, as in dem.tif, or a type")
    return name + suffix


async def keep(service: Service, name: str, chunks: AsyncIterable[bytes]) -> Path:
    limit = service.config.settings.max_file_mb
    with service.store.scratch() as folder:
        with (folder / name).open("wb") as file:
            async for chunk in chunks:
                if file.tell() + len(chunk) > limit * 2**20:
                    raise ProblemError(413, f"{name} is larger than the limit of {limit:,} MB.")
                await run_in_threadpool(file.write, chunk)
            if not file.tell():
                raise InputError(name, "the file is empty; send its bytes as the body")
        return await run_in_threadpool(service.store.add_upload, folder / name)
