"""A job: its status document, and dismissing it."""

from datetime import UTC, datetime
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.engine.records.queue import Report
from overbank.engine.records.tables import UNFINISHED, Job
from overbank.server import pages
from overbank.server.pages import RELATIONS, link
from overbank.server.problems import ProblemError
from overbank.server.service import Caller
from overbank.store.manifest import Record


def get_job(request: Request) -> Response:
    caller = Caller.of(request)
    job = find_job(caller, request.path_params["job"])
    return pages.respond(request, f"Job {job.id}", document(caller, job))


def dismiss(request: Request) -> Response:
    caller, job = Caller.of(request), own_job(request)
    caller.service.jobs.dismiss(job.id)
    if job.status not in UNFINISHED:
        caller.service.holdings.remove_results_of(job.id)
    return JSONResponse(document(caller, find_job(caller, job.id)))


def find_job(caller: Caller, id: str) -> Job:
    """Another's job is not merely refused: nothing shows that it is there."""
    job = caller.service.jobs.find(id, caller.user)
    if job is None:
        raise ProblemError(404, f"There is no job {id}.", "no-such-job")
    return job


def own_job(request: Request) -> Job:
    caller = Caller.of(request)
    job = find_job(caller, request.path_params["job"])
    if job.owner != caller.user:
        raise ProblemError(403, "Only its owner may do this to a job.")
    return job


def job_url(caller: Caller, job: Job) -> str:
    return f"{caller.url}/jobs/{job.id}"


def reports(job: Job) -> list[Report]:
    return [Report.model_validate(job.reports[place]) for place in sorted(job.reports, key=int)]


def records(job: Job) -> list[Record]:
    return [report.record for report in reports(job) if report.record]


def document(caller: Caller, job: Job) -> dict[str, Any]:
    reported = reports(job)
    done = int(100 * sum(report.progress for report in reported) / job.calls)
    times = {name: getattr(job, name) for name in ("created", "started", "finished", "updated")}
    return {
        "type": "process",
        "id": job.id,
        "jobID": job.id,
        "processID": job.process,
        "status": job.status,
        "message": job.message,
        **({"input": job.bad_input} if job.bad_input else {}),
        "progress": 100 if job.status == "successful" else min(done, 99),
        **{name: _instant(time) for name, time in times.items() if time},
        "notes": list(dict.fromkeys(note for report in reported for note in report.notes)),
        "steps": [step for each in reported if each.record for step in _steps(each.record, job)],
        "links": _links(job_url(caller, job), job.status),
    }


def _steps(record: Record, job: Job, depth: int = 0) -> list[dict[str, Any]]:
    """Those that ran or were reused, without the steps of a reused one."""
    step = {
        "processID": record.process,
        "depth": depth,
        "status": job.status if record.status == "running" else record.status,
        "progress": int(100 * record.progress),
        "reused": record.reused,
    }
    inner = [] if record.reused else record.steps
    return [step, *(each for one in inner for each in _steps(one, job, depth + 1))]


def _links(url: str, status: str) -> list[dict[str, str]]:
    links = [*pages.own_links(url), link("provenance", f"{url}/provenance")]
    if status in UNFINISHED:
        links.append(link("monitor", url))
    elif status == "failed":
        links.append(link(RELATIONS + "exceptions", f"{url}/results"))
    elif status == "successful":
        links.append(link(RELATIONS + "results", f"{url}/results"))
        links.append(link("enclosure", f"{url}/bundle", "application/zip"))
    return links


def _instant(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
