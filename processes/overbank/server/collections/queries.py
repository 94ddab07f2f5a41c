"""The query parameters of a collection's views. pygeoapi is given only what has been checked."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from rasterio.crs import CRS
from rasterio.errors import CRSError

from overbank.core.grid import Bounds
from overbank.server.collections.boxes import in_axis_order
from overbank.server.web.parsing import Limit

CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
EPSG = "http://www.opengis.net/def/crs/EPSG/0/"
MAX_PIXELS = 4096


def crs_uri(text: str) -> str:
    """Accept a CRS only by its code, since PROJ reads other text as a pipeline or a file name."""
    if text.upper().endswith(("CRS84", "CRS84]")):
        return CRS84
    code = re.fullmatch(
        r"(?i)\[?EPSG:(\d{4,6})\]?|https?://www.opengis.net/def/crs/EPSG/0/(\d{4,6})", text
    )
    try:
        crs = CRS.from_epsg(int(code[1] or code[2])) if code else None
    except CRSError:
        crs = None
    if not (crs and (crs.is_geographic or crs.is_projected)):
        raise ValueError("give a CRS by its code, as in EPSG:27700")
    return f"{EPSG}{crs.to_epsg()}"


def _corners(text: str) -> list[str]:
    """Split a bbox into its numbers, dropping the two heights of one that has six."""
    numbers = text.split(",")
    return [*numbers[:2], *numbers[3:5]] if len(numbers) == 6 else numbers


def _distinct(text: str) -> str:
    if len(names := text.split(",")) > len(set(names)):
        raise ValueError("name each property once")
    return text


Crs = Annotated[str, BeforeValidator(crs_uri)]
Corner = Annotated[float, Field(gt=-1e8, lt=1e8)]
Box = Annotated[tuple[Corner, Corner, Corner, Corner], BeforeValidator(_corners)]
Side = Annotated[int, Field(ge=1, le=MAX_PIXELS)]
Index = Annotated[int, Field(ge=0, lt=2**31)]


class View(BaseModel):
    """The parameters that all views share. Unknown ones are refused rather than ignored."""

    model_config = ConfigDict(extra="forbid")

    bbox: Box | None = None
    bbox_crs: Crs = Field(default=CRS84, alias="bbox-crs")
    properties: Annotated[str, AfterValidator(_distinct)] | None = None

    @property
    def bounds(self) -> Bounds | None:
        """West, south, east and north, whichever order the box's CRS gives its axes."""
        return self.bbox and in_axis_order(self.bbox, CRS.from_user_input(self.bbox_crs))

    def query(self) -> dict[str, str]:
        given = self.model_dump(exclude={"bbox", "bbox_crs"}, exclude_none=True)
        box = {"bbox": listed(self.bounds)} if self.bounds else {}
        return {name: str(value) for name, value in given.items()} | box


class CoverageView(View):
    f: Literal["GTiff", "json", "html"] = "GTiff"
    subset: str | None = None


class MapView(View):
    f: Literal["png"] = "png"
    crs: Crs = CRS84
    width: Side = 1024
    height: Side | None = None
    transparent: Literal["true"] | None = None


class ItemsView(View):
    """Other parameters are allowed here, since they may be pygeoapi's or name a column."""

    model_config = ConfigDict(extra="allow")

    crs: Crs | None = None
    limit: Limit = 1000
    offset: Index = 0

    @model_validator(mode="after")
    def _in_degrees(self) -> Self:
        if self.crs not in (None, CRS84) or self.bbox_crs not in (CRS84, f"{EPSG}4326"):
            raise ValueError("features come in CRS84, and are chosen by a box in that or EPSG:4326")
        return self


class Tile(BaseModel):
    z: Index
    x: Index
    y: Index


def listed(box: Bounds) -> str:
    return ",".join(repr(float(each)) for each in box)
