"""Executing a process: check the request, record a job, and wait for it or not."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.api import InputError, Process
from overbank.api.errors import hint
from overbank.api.types import JSON
from overbank.engine.records.tables import UNFINISHED, Job
from overbank.server import outbound, results, status
from overbank.server.bodies import read_json
from overbank.server.catalogue import find_process
from overbank.server.problems import ProblemError
from overbank.server.references import make_plan
from overbank.server.service import Caller

SECONDS_BETWEEN_LOOKS = 0.25


class Format(BaseModel):
    media_type: str | None = Field(default=None, alias="mediaType")


class Output(BaseModel):
    mode: Literal["value", "reference"] | None = Field(default=None, alias="transmissionMode")
    format: Format | None = None


class Execute(BaseModel):
    model_config = ConfigDict(extra="forbid")

    process: str | None = None
    inputs: dict[str, Any] | None = None
    outputs: dict[str, Output] | None = None
    response: Literal["raw", "document"] = "raw"
    subscriber: dict[Literal["successUri", "inProgressUri", "failedUri"], str | None] | None = None


async def execute(request: Request) -> Response:
    caller, process = Caller.of(request), find_process(request)
    job = await _accept(caller, process, await read_json(request, Execute))
    ending = caller.service.endings[job.id] = asyncio.Event()
    caller.service.dispatcher.wake.set()

    location = status.job_url(caller, job)
    preference, seconds = _preference(request)
    headers = {"Preference-Applied": preference} if preference else {}
    # The job goes on even if this client hangs up.
    job = await _wait(caller, job, ending, seconds)
    if job.status in UNFINISHED:
        return JSONResponse(status.document(caller, job), 201, headers | {"Location": location})
    try:
        response = await run_in_threadpool(results.answer, caller, job)
    except ProblemError as error:
        response = error.response()
    response.headers.update(headers)
    response.headers.append("Link", f'<{location}>; rel="monitor"')
    return response


async def _accept(caller: Caller, process: Process[Any], body: Execute) -> Job:
    jobs, settings = caller.service.jobs, caller.service.settings
    if body.process and body.process.rpartition("/")[2] != process.id:
        raise InputError("process", f"the request names another process than {process.id}")
    for name, output in (body.outputs or {}).items():
        _check_output(process, name, output)
    subscriber = {str(name): uri for name, uri in (body.subscriber or {}).items() if uri}
    for name, uri in subscriber.items():
        await outbound.require_allowed(f"subscriber.{name}", uri, settings.private_hosts)
    if await run_in_threadpool(jobs.count_unfinished, caller.user) >= settings.max_queued:
        cause = f"You have {settings.max_queued:,} unfinished jobs, which is the limit."
        raise ProblemError(429, cause, headers={"Retry-After": "10"})
    plan = await make_plan(caller, process, body.inputs or {})
    modes = {name: output.mode for name, output in (body.outputs or {}).items()}
    wanted = {"response": body.response, "outputs": modes}
    return await run_in_threadpool(jobs.add, caller.user, plan, wanted, subscriber)


def _check_output(process: Process[Any], name: str, output: Output) -> None:
    if name not in process.outputs:
        raise InputError("outputs", f"there is no {name}{hint(name, process.outputs)}")
    offered = [each.media_type for each in process.outputs[name].data_types]
    offered = offered or [JSON.media_type, "text/plain"]
    asked = (output.format and output.format.media_type) or ""
    if not any(each.startswith(asked.partition(";")[0].strip()) for each in offered):
        raise InputError("outputs", f"{name} comes as {' or '.join(offered)}")


def _preference(request: Request) -> tuple[str | None, float]:
    """The preference that is applied, and how long it lets us wait for the job."""
    listed = ",".join(request.headers.getlist("prefer")).lower().replace(" ", "").split(",")
    preferences = dict(each.partition(";")[0].partition("=")[::2] for each in listed)
    if "respond-async" in preferences:
        return "respond-async", 0
    if (seconds := preferences.get("wait", "")).isdecimal():
        return f"wait={seconds}", float(seconds)
    return None, float("inf")


async def _wait(caller: Caller, job: Job, ending: asyncio.Event, seconds: float) -> Job:
    """Another server may be the one that runs it, so look at its record every so often."""
    deadline = time.monotonic() + seconds
    while job.status in UNFINISHED and time.monotonic() < deadline:
        with suppress(TimeoutError):
            await asyncio.wait_for(ending.wait(), SECONDS_BETWEEN_LOOKS)
        ending.clear()
        job = await run_in_threadpool(status.find_job, caller, job.id)
    return job
