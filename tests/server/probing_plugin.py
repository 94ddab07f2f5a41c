"""A third party's map, with its own probe, backdrop and terms."""

import os
from typing import Annotated, NamedTuple

from overbank.api import Backdrop, Document, Raster, Table, Term, hookimpl, process


class Drawn(NamedTuple):
    picture: Raster


@process(id="paper", version="1.0.0")
def paper(source: Raster) -> Drawn:
    """Red everywhere."""
    return Drawn((source * 0).assign_attrs(colours="#ff0000,#ff0000", range="0,1"))


class Doubled(NamedTuple):
    doubled: Raster
    table: Table


@process(id="double", version="1.0.0")
def double(source: Annotated[Raster, Backdrop(paper)]) -> Doubled:
    """Twice each value."""
    import pandas as pd

    table = pd.DataFrame({"serial": [2**60 + row for row in range(45)], "part": float("nan")})
    return Doubled((2 * source).assign_attrs(probe="halve"), table)


class Halved(NamedTuple):
    answer: Document


@process(id="halve", version="1.0.0", tiled=True)
def halve(doubled: Raster, longitude: float, latitude: float) -> Halved:
    """Half of one cell's value. It dies south of the equator."""
    from overbank.api.grid import Grid

    if latitude < 0:
        os._exit(1)
    value = float(doubled.variable[Grid.of(doubled).cell_at(longitude, latitude)])
    return Halved({"summary": f"It was {value / 2:g}.", "process": os.getpid()})


@hookimpl
def overbank_processes():
    return [double, halve]


@hookimpl
def overbank_terms():
    return [Term("serial", "Serial number")]
