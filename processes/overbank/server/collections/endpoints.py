"""The paths under /collections."""

import re
from math import cos, radians
from typing import Annotated, Any, Literal

import morecantile
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pygeoapi import api
from pygeoapi.api import coverages, itemtypes, maps
from rasterio.crs import CRS
from rasterio.errors import CRSError
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from overbank.api.types import COG
from overbank.engine.records.jobs import Search
from overbank.server import geoapi, pages
from overbank.server.bodies import read_query
from overbank.server.collections import resources
from overbank.server.collections.drawing import picture
from overbank.server.job_list import Limit, Listed
from overbank.server.problems import ProblemError
from overbank.server.service import Caller

MERCATOR = morecantile.tms.get("WebMercatorQuad")
TILE, MOST_ZOOM = 256, 24
GEOJSON = "application/geo+json"


def _crs_uri(text: str) -> str:
    """Only by its code: PROJ would take other text as a pipeline, or a file to read."""
    if text.endswith(("CRS84", "CRS84]")):
        return resources.CRS84
    code = re.fullmatch(
        r"\[?EPSG:(\d{4,6})\]?|https?://www.opengis.net/def/crs/EPSG/0/(\d{4,6})", text
    )
    try:
        crs = CRS.from_epsg(int(code[1] or code[2])) if code else None
    except CRSError:
        crs = None
    if not (crs and (crs.is_geographic or crs.is_projected)):
        raise ValueError("give a CRS by its code, as in EPSG:27700")
    return f"http://www.opengis.net/def/crs/EPSG/0/{crs.to_epsg()}"


Crs = Annotated[str, BeforeValidator(_crs_uri)]
Corner = Annotated[float, Field(gt=-1e8, lt=1e8)]
Box = Annotated[
    tuple[Corner, Corner, Corner, Corner],
    Listed,
    AfterValidator(lambda box: ",".join(map(repr, box))),
]


class Area(BaseModel):
    bbox: Box | None = None

    def query(self) -> dict[str, str]:
        """For pygeoapi, which is given only what has been checked."""
        fields = type(self).model_fields
        return {fields[name].alias or name: str(value) for name, value in self if value is not None}


class View(Area):
    """Any other parameter, such as a scale, is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid")

    bbox_crs: Crs | None = Field(default=None, alias="bbox-crs")
    properties: str | None = None


class CoverageView(View):
    f: Literal["GTiff", "json", "html"] = "GTiff"
    subset: str | None = None


class MapView(View):
    f: Literal["png"] = "png"
    crs: Crs | None = None
    width: int = 1024
    height: int | None = None
    transparent: Literal["true"] | None = None


class Page(BaseModel):
    limit: Limit = 20
    before: float | None = Field(default=None, allow_inf_nan=False)


def list_collections(request: Request) -> Response:
    """Those of the caller's newest jobs; `limit` counts jobs."""
    caller, page = Caller.of(request), read_query(request, Page)
    jobs = caller.service.jobs.newest(
        caller.user, Search(["successful"], before=page.before), page.limit + 1
    )
    found = dict(each for job in jobs[: page.limit] for each in resources.of_job(caller, job))
    document = geoapi.document(caller, api.describe_collections, resources=found)
    if len(jobs) > page.limit:
        onward = f"limit={page.limit}&before={jobs[page.limit - 1].created!r}"
        document["links"].append(pages.link("next", f"{caller.url}/collections?{onward}"))
    return pages.respond(request, "Collections", document, "collections.html")


def describe_collection(request: Request) -> Response:
    caller, id = Caller.of(request), request.path_params["collection"]
    result, resource = resources.find(caller, id)
    document = geoapi.document(caller, api.describe_collections, id, resources={id: resource})
    document["layers"] = result.about.layers
    return pages.respond(request, document["title"], document, "collection.html")


def get_schema(request: Request) -> Response:
    return pages.respond(request, "Schema", _document(request, api.get_collection_schema))


def get_items(request: Request) -> Response:
    query = dict(request.query_params)
    if unsupported := {"filter", "q", "datetime", "crs", "bbox-crs"} & set(query):
        raise ProblemError(400, f"Features cannot be chosen by {unsupported.pop()} here.")
    query |= read_query(request, Area).query()
    document = _document(request, itemtypes.get_collection_items, query={"limit": "1000"} | query)
    return pages.respond(request, "Features", document, media_type=GEOJSON)


def get_item(request: Request) -> Response:
    document = _document(request, itemtypes.get_collection_item, request.path_params["item"])
    return pages.respond(request, "Feature", document, media_type=GEOJSON)


def get_coverage(request: Request) -> Response:
    caller, id = Caller.of(request), request.path_params["collection"]
    (result, resource), view = resources.find(caller, id), read_query(request, CoverageView)
    result.layer(None)
    if view.f == "html":
        return describe_collection(request)
    if view == CoverageView():
        return FileResponse(caller.service.store.export(result.stored), media_type=COG)
    handler = coverages.get_collection_coverage
    headers, body = geoapi.call(caller, handler, id, query=view.query(), resources={id: resource})
    return Response(body, media_type=headers["Content-Type"])


def get_map(request: Request) -> Response:
    caller, id = Caller.of(request), request.path_params["collection"]
    (result, resource), view = resources.find(caller, id), read_query(request, MapView)
    layer, view.properties = result.layer(view.properties), None
    west, south, east, north = resource["extents"]["spatial"]["bbox"]
    shape = (north - south) / (((east - west) % 360 or 360) * cos(radians((north + south) / 2)))
    view.height = view.height or min(round(view.width * shape) + 1, 4096)
    headers, body = geoapi.call(
        caller, maps.get_collection_map, id, layer, query=view.query(), resources={id: resource}
    )
    placed = {name: headers[name] for name in ("Content-Crs", "Content-Bbox")}
    return Response(body, media_type="image/png", headers=placed)


def get_tile(request: Request) -> Response:
    path = request.path_params
    result, _ = resources.find(Caller.of(request), path["collection"])
    layer = result.layer(request.query_params.get("properties"))
    if path["z"] > MOST_ZOOM or max(path["x"], path["y"]) >= 2 ** path["z"]:
        raise ProblemError(404, "There is no such tile.")
    bounds = MERCATOR.xy_bounds(path["x"], path["y"], path["z"])
    png = picture(result, layer, bounds, CRS.from_epsg(3857), TILE, TILE)
    return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=600"})


def get_legend(request: Request) -> Response:
    result, _ = resources.find(Caller.of(request), request.path_params["collection"])
    legend = result.legend(result.layer(request.query_params.get("properties")))
    document = {"classed": legend.classed, "entries": [each._asdict() for each in legend.entries]}
    return pages.respond(request, "Legend", document)


def _document(request: Request, handler: geoapi.Handler, *arguments: str, **more: Any) -> Any:
    caller, id = Caller.of(request), request.path_params["collection"]
    _, resource = resources.find(caller, id)
    return geoapi.document(caller, handler, id, *arguments, resources={id: resource}, **more)


ROUTES = [
    Route("/collections/{collection}/tiles/{z:int}/{x:int}/{y:int}.png", get_tile),
    Route("/collections", list_collections),
    Route("/collections/{collection}", describe_collection),
    Route("/collections/{collection}/schema", get_schema),
    Route("/collections/{collection}/items", get_items),
    Route("/collections/{collection}/items/{item}", get_item),
    Route("/collections/{collection}/coverage", get_coverage),
    Route("/collections/{collection}/map", get_map),
    Route("/collections/{collection}/legend", get_legend),
]
