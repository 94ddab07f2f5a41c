"""Jobs' status documents, singly and as a list."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.api import InputError
from overbank.engine.jobs import UNFINISHED, Job
from overbank.server.problems import ProblemError
from overbank.server.service import Service

RELATIONS = "http://www.opengis.net/def/rel/ogc/1.0/"


class Paging(BaseModel):
    limit: Annotated[int, Field(ge=1, le=10_000)] = 10
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0


def get_job(request: Request) -> Response:
    service = Service.of(request)
    return JSONResponse(document(service, find_job(service, request.path_params["job"])))


def list_jobs(request: Request) -> Response:
    service = Service.of(request)
    try:
        page = Paging.model_validate(dict(request.query_params))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(str(first["loc"][0]), first["msg"]) from None
    jobs = service.jobs.newest(page.limit + 1, page.offset)
    url = f"{service.config.url}/jobs?limit={page.limit}&offset="
    links = [_link("self", f"{url}{page.offset}")]
    if len(jobs) > page.limit:
        links.append(_link("next", f"{url}{page.offset + page.limit}"))
    documents = [document(service, job) for job in jobs[: page.limit]]
    return JSONResponse({"jobs": documents, "links": links})


def find_job(service: Service, id: str) -> Job:
    job = service.jobs.get(id)
    if job is None:
        raise ProblemError(404, f"There is no job {id}.", "no-such-job")
    return job


def job_url(service: Service, job: Job) -> str:
    return f"{service.config.url}/jobs/{job.id}"


def document(service: Service, job: Job) -> dict[str, Any]:
    url = job_url(service, job)
    if job.status in UNFINISHED:
        onward = _link("monitor", url)
    else:
        relation = "results" if job.status == "successful" else "exceptions"
        onward = _link(RELATIONS + relation, f"{url}/results")
    times: dict[str, datetime | None] = {
        name: getattr(job, name) for name in ("created", "started", "finished", "updated")
    }
    return {
        "type": "process",
        "id": job.id,
        "jobID": job.id,
        "processID": job.process,
        "status": job.status,
        "message": job.message,
        "progress": job.progress,
        **{name: f"{time.isoformat()}Z" for name, time in times.items() if time},
        "notes": job.notes,
        "steps": job.steps,
        "links": [_link("self", url), onward],
    }


def _link(relation: str, href: str) -> dict[str, str]:
    return {"href": href, "rel": relation, "type": "application/json"}
