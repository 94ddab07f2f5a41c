"""All that a page needs to draw a job's map, as one document."""

from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.core.types import STACK
from overbank.engine.database.tables import Job
from overbank.engine.plan import FromResult
from overbank.server.collections import resources
from overbank.server.collections.data import CollectionData
from overbank.server.jobs.restoring import with_restore
from overbank.server.jobs.status import find_job
from overbank.server.service import Caller
from overbank.server.viewer import backdrops
from overbank.server.viewer.extent import Extent
from overbank.server.viewer.outputs import extent_of, placed
from overbank.server.viewer.probes import Probe
from overbank.server.viewer.side_work import maker_of
from overbank.server.web.errors import ProblemError
from overbank.store.reference import ResultLostError


async def get_overview(request: Request) -> Response:
    """Whoever asks for this is about to click on the map, so its probe is made ready."""
    caller, id = Caller.of(request), request.path_params["job"]

    def read() -> tuple[Job, Probe | None, Extent | None]:
        job = find_job(caller, id)
        return job, Probe.of(caller, job), extent_of(caller, job)

    job, probe, extent = await with_restore(caller, id, read)
    if probe and extent:
        caller.service.probes.start(id, probe.warm_up(caller, extent))
    return JSONResponse(await run_in_threadpool(_document, caller, job, probe, extent))


def _document(
    caller: Caller, job: Job, probe: Probe | None, extent: Extent | None
) -> dict[str, Any]:
    own = [_entry(f"{job.id}.{name}", each) for name, each in placed(caller, job).items()]
    return {
        "collections": own + _stacks_read_by(caller, probe),
        "grid": extent and extent.lattice(),
        "probe": bool(probe),
        "backdrop": bool(extent and backdrops.find(caller, job)),
    }


def _stacks_read_by(caller: Caller, probe: Probe | None) -> list[dict[str, Any]]:
    """Whoever is told that a layer matters may wish to see it."""
    entries = []
    for link in probe.call.each_link() if probe else ():
        if isinstance(link, FromResult) and link.type == STACK.name:
            with suppress(ProblemError, ResultLostError):
                id = ".".join(maker_of(link))
                entries.append(_entry(id, resources.find(caller, id)[0]))
    return entries


def _entry(id: str, result: CollectionData) -> dict[str, Any]:
    about = result.about.model_dump(include={"type", "layers", "style"})
    return {"id": id, "output": result.stored.output, "bbox": result.about.bounds} | about
