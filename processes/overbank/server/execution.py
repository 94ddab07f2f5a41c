"""Executing a process: check the request, record a job, and wait for it or not."""

import asyncio
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.api import InputError
from overbank.engine import inputs
from overbank.server import problems, results, status
from overbank.server.catalogue import find_process
from overbank.server.problems import ProblemError
from overbank.server.references import resolve
from overbank.server.service import Service

MOST_BYTES = 100 * 2**20


class Output(BaseModel):
    mode: Literal["value", "reference"] | None = Field(default=None, alias="transmissionMode")


class Execute(BaseModel):
    model_config = ConfigDict(extra="forbid")

    inputs: dict[str, Any] = {}
    outputs: dict[str, Output] = {}
    response: Literal["raw", "document"] = "raw"


async def execute(request: Request) -> Response:
    service = Service.of(request)
    process = find_process(request, service.registry)
    body = await _read(request)
    for name in body.outputs:
        if name not in process.outputs:
            raise InputError("outputs", f"there is no {name}{inputs.hint(name, process.outputs)}")
    given = {
        name: await resolve(service, process.inputs[name], value)
        if name in process.inputs
        else value
        for name, value in body.inputs.items()
    }
    checked = inputs.check(process, given, service.registry)

    modes = {name: output.mode for name, output in body.outputs.items()}
    wanted = {"response": body.response, "outputs": modes}
    job = await run_in_threadpool(service.jobs.add, process.id, wanted)
    task = asyncio.create_task(service.workers.run(job.id, process.id, checked))
    service.running.add(task)
    task.add_done_callback(service.running.discard)

    location = status.job_url(service, job)
    if "respond-async" in _preferences(request):
        headers = {"Location": location, "Preference-Applied": "respond-async"}
        return JSONResponse(status.document(service, job), 201, headers)
    # The job goes on even if this client hangs up.
    await asyncio.shield(task)
    try:
        response = await run_in_threadpool(results.answer, service, job.id)
    except ProblemError as error:
        response = problems.answer(request, error)
    response.headers.append("Link", f'<{location}>; rel="monitor"')
    return response


async def _read(request: Request) -> Execute:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise ProblemError(415, "Send the request as application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise ProblemError(413, "The request is over 100 MB; send large files to /uploads.")
    try:
        return Execute.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(".".join(map(str, first["loc"])) or "request", first["msg"]) from None


def _preferences(request: Request) -> set[str]:
    listed = ",".join(request.headers.getlist("prefer")).split(",")
    return {preference.partition(";")[0].strip().lower() for preference in listed}
