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
from starlette.responses import FileResponse, JSONResponse, Response

from overbank.api import InputError
from overbank.engine.plan import FromUpload
from overbank.formats.suffixes import ARCHIVE, safe, with_suffix_for
from overbank.server.bodies import limited, media_type
from overbank.server.problems import ProblemError
from overbank.server.service import Caller
from overbank.store.reference import upload_folder
from overbank.store.results import upload_key


async def upload(request: Request) -> Response:
    """The file is the body. A form's files, if several, become one archive."""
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
        raise ProblemError(404, "There is no such upload.") from None
    # As an attachment of no particular type, so that an uploaded page cannot run in our origin.
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def remove(request: Request) -> Response:
    if not Caller.of(request).service.holdings.remove(own_upload(request)):
        raise ProblemError(409, "A job, yours or a reader's, uses this upload.")
    return Response(status_code=204)


def find_upload(caller: Caller, key: str, name: str) -> FromUpload:
    """One that is the caller's, or is shared with them."""
    owner = caller.service.holdings.owner(upload_folder(key), caller.user)
    if owner is None or name != safe(name):
        raise ProblemError(404, "There is no such upload.")
    return _link(key, name)


def own_upload(request: Request) -> str:
    """The folder of an upload that the caller may share or remove."""
    caller = Caller.of(request)
    folder = upload_folder(find_upload(caller, **request.path_params).upload)
    if caller.service.holdings.owner(folder, caller.user) != caller.user:
        raise ProblemError(403, "Only its owner may do this to an upload.")
    return folder


def file_name(label: str, name: str, kind: str) -> str:
    name = with_suffix_for(name, kind)
    if not Path(name).suffix:
        raise InputError(label, "give the file a name with an ending, as in dem.tif, or a type")
    return name


async def keep(caller: Caller, name: str, chunks: AsyncIterable[bytes]) -> FromUpload:
    with caller.service.store.shelf.draft() as draft:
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
        with caller.service.store.shelf.draft() as draft:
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
    caller.service.holdings.hold([upload_folder(key)], caller.user)
    caller.service.store.shelf.publish(file.parent, upload_folder(key))
    return _link(key, file.name)


def _link(key: str, name: str) -> FromUpload:
    return FromUpload(href=f"/uploads/{key}/{quote(name)}", upload=key, name=name, options={})
