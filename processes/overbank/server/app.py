"""The Starlette app: its routes, and the work that goes on for as long as it lives."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from overbank.server import (
    callbacks,
    catalogue,
    execution,
    guard,
    handover,
    job_list,
    openapi,
    operations,
    pages,
    problems,
    results,
    sharing,
    status,
    uploads,
)
from overbank.server.collections import endpoints as collections
from overbank.server.service import Service

ROUTES = [
    Route("/jobs/{job}", status.get_job),
    Route("/jobs/{job}", status.dismiss, methods=["DELETE"]),
    Route("/jobs/{job}/results", results.get_results),
    Route("/jobs/{job}/results/{output}", results.get_output),
    Route("/jobs/{job}/provenance", handover.get_provenance),
    Route("/jobs/{job}/bundle", handover.get_bundle),
    Route("/jobs/{job}/readers", sharing.readers, methods=["GET", "PUT"]),
    Route("/jobs", job_list.list_jobs),
    Route("/processes", catalogue.list_processes),
    Route("/processes/{process}", catalogue.describe_process),
    Route("/processes/{process}/execution", execution.execute, methods=["POST"]),
    Route("/uploads", uploads.upload, methods=["POST"]),
    Route("/uploads/{key}/{name}", uploads.download),
    Route("/uploads/{key}/{name}", uploads.remove, methods=["DELETE"]),
    Route("/uploads/{key}/{name}/readers", sharing.readers, methods=["GET", "PUT"]),
    *collections.ROUTES,
    Route("/app", pages.application),
    Route("/", catalogue.landing),
    Route("/conformance", catalogue.conformance),
    Route("/openapi", openapi.get_openapi),
    Route("/session", guard.session, methods=["POST", "DELETE"]),
    Route("/health", operations.health),
    Route("/ready", operations.ready),
    Route("/metrics", operations.metrics),
]


def create_app(service: Service) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        duties = (
            service.dispatcher.run(),
            callbacks.keep_calling(service),
            operations.keep_house(service),
        )
        tasks = [asyncio.create_task(duty) for duty in duties]
        print(f"Overbank is serving at {service.config.url}", flush=True)
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=10)

    return Starlette(
        routes=[*ROUTES, *pages.static_files()],
        middleware=[Middleware(guard.Guard, service)],
        exception_handlers=problems.HANDLERS,
        lifespan=lifespan,
    )
