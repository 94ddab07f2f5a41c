"""The rasters that `depth` and `inundate` give, each of which says what it is."""

import json

import numpy as np

from overbank.api import Raster
from overbank.api.grid import NO_CODE, Grid
from overbank.api.tiles import Layer
from overbank_flood.compute import by_strips
from overbank_flood.symbology import APPLICABILITY, FLOODPLAIN, WETTER

CAVEAT = "is an estimate from terrain, not the result of a hydraulic model."


def depth_raster(grid: Grid, depths: Layer) -> Raster:
    about = {"title": "Depth of water", "description": f"This depth {CAVEAT}"}
    return grid.raster(depths, units="m", colours=WETTER).assign_attrs(about)


def level_raster(grid: Grid, levels: Layer) -> Raster:
    description = f"This water level, on the DEM's datum, {CAVEAT}"
    return grid.raster(levels, units="m", title="Water level", description=description)


def extent_raster(grid: Grid, depths: Layer) -> Raster:
    extent = _yes_or_no(grid, np.sign(depths), "dry", "flooded", FLOODPLAIN["colours"])
    return extent.assign_attrs(title="Extent of the flood")


def reliable_raster(grid: Grid, ones: Layer, no: str, yes: str) -> Raster:
    reliable = _yes_or_no(grid, ones, no, yes, APPLICABILITY["colours"])
    return reliable.assign_attrs(title="Where the level is reliable")


def _yes_or_no(grid: Grid, ones: Layer, no: str, yes: str, colours: str) -> Raster:
    codes = by_strips(lambda part: np.fmin(part, NO_CODE), ones, dtype=np.uint8)
    labels = json.dumps({"0": no, "1": yes})
    about = {"labels": labels, "colours": colours, "description": f"This map {CAVEAT}"}
    return grid.raster(codes, kind="categorical", **about)
