"""Sharing a job, with its results, or an upload."""

from pydantic import BaseModel, ConfigDict
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.core.errors import InputError
from overbank.engine.database.readers import EVERYONE
from overbank.server.execution.uploads import own_upload
from overbank.server.jobs.status import own_job
from overbank.server.service import Caller
from overbank.server.web.parsing import read_json


class Sharing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    readers: list[str]


async def readers(request: Request) -> Response:
    service = Caller.of(request).service
    if "job" in request.path_params:
        subject = (await run_in_threadpool(own_job, request)).id
    else:
        subject = await run_in_threadpool(own_upload, request)
    if request.method == "PUT":
        names = (await read_json(request, Sharing)).readers
        # A reader whose token has since been taken away must not block other changes.
        earlier = await run_in_threadpool(service.readers.of, subject)
        if unknown := set(names) - {EVERYONE, *service.settings.tokens, *earlier}:
            raise InputError("readers", f"there is no user {min(unknown)!r}")
        await run_in_threadpool(service.readers.set, subject, names)
    return JSONResponse({"readers": await run_in_threadpool(service.readers.of, subject)})
