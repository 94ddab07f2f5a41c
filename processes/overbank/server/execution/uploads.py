"""Clients' files: uploaded, sent inline or downloaded, and kept in the store."""

import shutil
from collections.abc import AsyncIterable
from pathlib import Path
from urllib.parse import quote
from zipfile import ZipFile

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.core.errors import InputError
from overbank.engine.plan import FromUpload
from overbank.formats.suffixes import ARCHIVE, safe
from overbank.server.service import Caller
from overbank.server.web.errors import ProblemError
from overbank.server.web.file_responses import StoredFile
from overbank.server.web.input_files import file_name, limited
from overbank.server.web.parsing import media_type
from overbank.store.reference import upload_folder
from overbank.store.results import upload_key


async def upload(request: Request) -> Response:
    """Store the request's body as a file. Several files in a form are stored as one zip."""
    caller, kind = Caller.of(request), media_type(request.headers)
    most = caller.service.settings.max_file_mb
    chunks = limited(request.stream(), request.headers, most, "This file")
    if kind == "multipart/form-data":
        kept = await _keep_form(caller, MultiPartParser(request.headers, chunks))  # type: ignore[arg-type]
    else:
        name = file_name("name", request.query_params.get("name", "upload"), kind)
        kept = await keep(caller, name, chunks)
    return JSONResponse({"href": caller.url + kept.href}, 201, {"Location": caller.url + kept.href})


def download(request: Request) -> Response:
    caller = Caller.of(request)
    found = find_upload(caller, **request.path_params)
    try:
        path = caller.service.store.upload(found.upload, found.name)
    except FileNotFoundError:
        raise ProblemError(404, "This upload is damaged or gone; upload it again.") from None
    # Send it as a binary attachment, so that an uploaded page cannot run in our origin.
    return StoredFile(path, filename=path.name, media_type="application/octet-stream")


def remove(request: Request) -> Response:
    if not Caller.of(request).service.retention.remove(own_upload(request)):
        raise ProblemError(409, "A job, yours or a reader's, uses this upload.")
    return Response(status_code=204)


def find_upload(caller: Caller, key: str, name: str) -> FromUpload:
    """Return an upload that the caller owns or that is shared with them."""
    owner = caller.service.retention.owner(upload_folder(key), caller.user)
    if owner is None or name != safe(name):
        raise ProblemError(404, "There is no such upload.")
    return _link(key, name)


def own_upload(request: Request) -> str:
    """The folder of an upload that the caller may share or remove."""
    caller = Caller.of(request)
    folder = upload_folder(find_upload(caller, **request.path_params).upload)
    if caller.service.retention.owner(folder, caller.user) != caller.user:
        raise ProblemError(403, "Only its owner may do this to an upload.")
    return folder


async def keep(caller: Caller, name: str, chunks: AsyncIterable[bytes]) -> FromUpload:
    with caller.service.store.backend.draft() as draft:
        with (draft / name).open("wb") as file:
            async for chunk in chunks:
                await run_in_threadpool(file.write, chunk)
        return await run_in_threadpool(_publish, caller, draft / name)


async def _keep_form(caller: Caller, parser: MultiPartParser) -> FromUpload:
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise InputError("request", f"this form cannot be read: {error}") from None
    parts = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
    files = {safe(part.filename or ""): part.file for part in parts}

    def write() -> FromUpload:
        if not files:
            raise InputError("request", "the form holds no file")
        with caller.service.store.backend.draft() as draft:
            path = draft / next(iter(files))
            if len(files) == 1:
                with path.open("wb") as file:
                    shutil.copyfileobj(files[path.name], file)
                return _publish(caller, path)
            with ZipFile(path := draft / safe(path.stem + ARCHIVE), "w") as archive:
                for name, content in sorted(files.items()):
                    with archive.open(name, "w", force_zip64=True) as member:
                        shutil.copyfileobj(content, member)
            return _publish(caller, path)

    try:
        return await run_in_threadpool(write)
    finally:
        await form.close()


def _publish(caller: Caller, file: Path) -> FromUpload:
    if not file.stat().st_size:
        raise InputError(file.name, "the file is empty; send its bytes as the body")
    key = upload_key(caller.user, file)
    caller.service.retention.hold([upload_folder(key)], caller.user)
    caller.service.store.backend.publish(file.parent, upload_folder(key))
    return _link(key, file.name)


def _link(key: str, name: str) -> FromUpload:
    return FromUpload(href=f"/uploads/{key}/{quote(name)}", upload=key, name=name, options={})
