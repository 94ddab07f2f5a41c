"""The Starlette app: its routes, its guard, and the workers that live as long as it does."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from overbank.engine import workers
from overbank.engine.registry import Registry
from overbank.server import catalogue, execution, problems, results, status, uploads
from overbank.server.config import LOOPBACK, Config
from overbank.server.problems import ProblemError
from overbank.server.service import Service


def create_app(config: Config, registry: Registry) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Service]]:
        workspace = workers.Workspace(config.settings.workspace)
        store, jobs = workspace.open()
        jobs.create_table()
        jobs.fail_unfinished("The server stopped before this job finished; submit it again.")
        async with workers.start(workspace, config.settings.workers) as started:
            service = Service(config, registry, store, jobs, started)
            print(f"Overbank is serving at {config.url}", flush=True)
            yield {"service": service}
            for task in service.running:
                task.cancel()

    routes = [
        *catalogue.routes(config, registry),
        Route("/processes/{process}/execution", execution.execute, methods=["POST"]),
        Route("/jobs", status.list_jobs),
        Route("/jobs/{job}", status.get_job),
        Route("/jobs/{job}/results", results.get_results),
        Route("/jobs/{job}/results/{output}", results.get_output),
        Route("/uploads", uploads.upload, methods=["POST"]),
        Route("/uploads/{key}/{name}", uploads.download),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(SameSite, config.own_urls)],
        exception_handlers=problems.HANDLERS,
        lifespan=lifespan,
    )


class SameSite:
    """Refuses what another web site could make the user's browser send to a loopback server."""

    def __init__(self, app: ASGIApp, own_urls: Collection[str]) -> None:
        self.app = app
        parts = [urlsplit(url) for url in own_urls]
        self.hosts = {part.hostname for part in parts} | set(LOOPBACK)
        self.origins = {f"{part.scheme}://{part.netloc}" for part in parts} | {None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host", "").partition(":")[0].lower()
            if host not in self.hosts or headers.get("origin") not in self.origins:
                app = ProblemError(403, "The Host or Origin is not this server's.").response()
        await app(scope, receive, send)
