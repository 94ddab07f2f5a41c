"""The outputs of a job that have a place on the Earth."""

from overbank.engine.database.tables import Job
from overbank.server.collections.data import CollectionData
from overbank.server.jobs.results import outputs_of
from overbank.server.service import Caller
from overbank.server.viewer.extent import Extent


def placed(caller: Caller, job: Job) -> dict[str, CollectionData]:
    store, outputs = caller.service.store, outputs_of(caller, job)
    manifest = store.find(str(job.result))
    return {
        name: CollectionData(store, outputs[name], about)
        for name, about in (manifest.outputs.items() if manifest else ())
        if about.bounds
    }


def extent_of(caller: Caller, job: Job) -> Extent | None:
    """That of the job's first raster, or else of its first features."""
    results = sorted(placed(caller, job).values(), key=lambda each: not each.about.layers)
    return Extent.of(results[0]) if results else None
