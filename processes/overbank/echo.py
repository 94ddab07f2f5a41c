"""The host's one process, which the OGC test suite asks of every server."""

import time
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

from overbank.api import Document, Field, Process, Raster, hookimpl, process


class BoundingBox(TypedDict):
    bbox: Annotated[list[float], Field(min_length=4, max_length=6)]
    crs: NotRequired[
        Literal[
            "http://www.opengis.net/def/crs/OGC/1.3/CRS84",
            "http://www.opengis.net/def/crs/OGC/0/CRS84h",
        ]
    ]


Text = Annotated[str, Field(description="Any text", examples=["Hello"])]
Numbers = Annotated[list[float] | None, Field(description="Any numbers", examples=[[1, 2.5]])]
Box = Annotated[
    BoundingBox | None,
    Field(
        title="Bounding box",
        description="A bounding box",
        examples=[{"bbox": [-4.3, 50.8, -4.0, 51.1]}],
        json_schema_extra={"format": "ogc-bbox"},
    ),
]
Object = Annotated[
    Document | None, Field(description="Any JSON object", examples=[{"river": "Torridge"}])
]
Image = Annotated[Raster | None, Field(description="Any raster")]


class Echo(NamedTuple):
    text: Text
    numbers: Numbers
    bbox: Box
    object: Object
    image: Image


@process(id="echo", version="1.0.0", title="Echo, for testing a client", reusable=False)
def echo(
    text: Text,
    *,
    pause: Annotated[float, Field(ge=0, le=600, description="Seconds to wait first")] = 0,
    numbers: Numbers = None,
    bbox: Box = None,
    object: Object = None,
    image: Image = None,
) -> Echo:
    """Give back the inputs, to test a client or a server."""
    time.sleep(pause)
    return Echo(text, numbers, bbox, object, image)


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [echo]
