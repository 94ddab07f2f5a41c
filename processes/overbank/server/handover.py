"""A job's provenance, and all its results as one download."""

from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from overbank.engine import provenance
from overbank.engine.records.tables import Job
from overbank.formats import archive
from overbank.server import pages
from overbank.server.results import outputs_of
from overbank.server.service import Caller
from overbank.server.status import find_job, job_url, records, reports


def get_provenance(request: Request) -> Response:
    caller = Caller.of(request)
    job = find_job(caller, request.path_params["job"])
    document = _provenance(caller, job)
    for step in document["steps"] if job.result else ():
        url = f"{job_url(caller, job)}/results/{step['step']}."
        step["outputs"] = {
            name: {"href": url + name, "type": stored.data_type.media_type}
            for name, stored in caller.service.store.outputs(step["key"]).items()
        }
    return pages.respond(request, f"Provenance of job {job.id}", document)


def get_bundle(request: Request) -> Response:
    """The folder that `overbank run` would write."""
    from overbank.engine import delivery

    caller = Caller.of(request)
    job, store = find_job(caller, request.path_params["job"]), caller.service.store
    outputs = outputs_of(caller, job)

    def write(path: Path) -> None:
        wanted = {
            name: outputs[name] for name in job.request["outputs"] or outputs if name in outputs
        }
        values = {name: (each.data_type, store.open(each)) for name, each in wanted.items()}
        with store.shelf.draft() as folder:
            delivery.write(
                folder, caller.service.registry.find(job.process), values, _provenance(caller, job)
            )
            archive.pack(sorted(filter(Path.is_file, folder.rglob("*"))), folder, path)

    path = store.derived(str(job.result), f"{job.id}.zip", write)
    return FileResponse(path, filename=f"{job.process}-{job.id[:8]}.zip")


def _provenance(caller: Caller, job: Job) -> dict[str, Any]:
    plan = caller.service.jobs.plan(job.id)
    # As the workers reported them, if any has begun.
    versions = next((each.versions for each in reports(job)), caller.service.registry.versions)
    origins = {caller.url + href: origin for href, origin in plan.origins.items()}
    document = provenance.document(records(job), versions, plan.request(caller.url))
    return {"jobID": job.id, "status": job.status} | document | {"fetched": origins}
