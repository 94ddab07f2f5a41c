"""What pygeoapi serves for us: the landing page, the processes' descriptions and OpenAPI."""

import json
import logging
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pygeoapi
from pygeoapi.api import API, APIRequest, landing_page, openapi_
from pygeoapi.api.processes import describe_processes
from pygeoapi.openapi import get_oas
from pygeoapi.process.manager.base import BaseManager
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from overbank.api import Process
from overbank.engine.description import describe
from overbank.engine.registry import Registry
from overbank.server.config import Config
from overbank.server.problems import ProblemError

CONFORMANCE = [
    f"http://www.opengis.net/spec/ogcapi-processes-1/1.0/conf/{name}"
    for name in ("core", "ogc-process-description", "json")
]

# pygeoapi links to these on every landing page, but we do not serve them.
UNSERVED = ("/collections", "/TileMatrixSets")


class Manager(BaseManager):  # type: ignore[misc]
    """Hands pygeoapi the descriptions. Jobs are ours, so it starts nothing."""

    def __init__(self, definition: dict[str, Any]) -> None:
        super().__init__(definition)
        self.is_async = True

    def get_processor(self, process_id: str) -> SimpleNamespace:
        # A copy, because pygeoapi changes what it is given.
        return SimpleNamespace(metadata=deepcopy(self.processes[process_id]["metadata"]))


def routes(config: Config, registry: Registry) -> list[BaseRoute]:
    api = _api(config, registry)

    def call(handler: Callable[..., Any], request: Request, *arguments: str) -> Response:
        wrapped = APIRequest(request, api.locales)
        if not wrapped.is_valid():
            raise ProblemError(400, "f must be json or html")
        headers, status, body = handler(api, wrapped, *arguments)
        return Response(body, status, headers)

    def landing(request: Request) -> Response:
        response = call(landing_page, request)
        if response.headers["content-type"] != "application/json":
            return response
        page = json.loads(bytes(response.body))
        unserved = tuple(config.url + path for path in UNSERVED)
        page["links"] = [link for link in page["links"] if not link["href"].startswith(unserved)]
        conformance = next(link for link in page["links"] if link["rel"] == "conformance")
        relation = "http://www.opengis.net/def/rel/ogc/1.0/conformance"
        page["links"].append(conformance | {"rel": relation})
        return JSONResponse(page)

    def description(request: Request) -> Response:
        return call(describe_processes, request, find_process(request, registry).id)

    return [
        Route("/", landing),
        Route("/openapi", lambda request: call(openapi_, request)),
        Route("/conformance", lambda _: JSONResponse({"conformsTo": CONFORMANCE})),
        Route("/processes", lambda request: call(describe_processes, request)),
        Route("/processes/{process}", description),
        Mount("/static", StaticFiles(directory=Path(pygeoapi.__file__).with_name("static"))),
    ]


def find_process(request: Request, registry: Registry) -> Process[Any]:
    id = request.path_params["process"]
    if id not in registry.processes:
        raise ProblemError(404, f"There is no process {id}.", "no-such-process")
    return registry.processes[id]


def _api(config: Config, registry: Registry) -> API:
    # pygeoapi tries every key of a schema as the name of a language, and warns of each.
    logging.getLogger("pygeoapi.l10n").setLevel(logging.ERROR)
    settings = deepcopy(config.pygeoapi)
    settings["server"] |= {"url": config.url, "manager": {"name": f"{__name__}.Manager"}}
    settings["server"]["gzip"] = False
    settings["metadata"]["identification"].setdefault("url", config.url)
    settings["metadata"]["provider"].setdefault("url", config.url)
    settings["resources"] = {
        id: {"type": "process", "metadata": describe(process, registry)}
        for id, process in registry.processes.items()
    }
    openapi = get_oas(settings)
    paths = openapi["paths"]
    openapi["paths"] = {path: paths[path] for path in paths if not path.startswith(UNSERVED)}
    del openapi["paths"]["/jobs/{jobId}"]["delete"]
    return API(settings, openapi)
