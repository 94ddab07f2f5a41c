"""Peers of the processes that work on terrain and water."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import rasterio
import shapely
import topotoolbox
import xarray as xr
import xrspatial
from rasterio.features import shapes
from scipy import ndimage
from skimage.color import rgb2hsv

from benchmarks.depth import nearest_shore
from benchmarks.even.inputs import CELL
from benchmarks.even.peers import bands, peer, place
from overbank.api import Array

CELLS_IN_KM2 = round(1e6 / CELL**2 + 0.5)


def surface(heights: Array) -> Any:
    grid = topotoolbox.GridObject()
    grid.z, grid.cellsize = heights, float(CELL)
    return grid


@peer("topotoolbox", "Fill", lambda ours: ours.filled)
def flow(dem: Path) -> Any:
    land = surface(bands(dem))
    topotoolbox.FlowObject(land).flow_accumulation()
    return land.fillsinks().z


@peer("topotoolbox", "HAND, m", lambda ours: ours.hand, 1)
def hand(dem: Path) -> Any:
    routed = topotoolbox.FlowObject(land := surface(bands(dem)).fillsinks())
    streams = topotoolbox.StreamObject(routed, threshold=CELLS_IN_KM2)
    return routed.vertdistance2stream(streams, land).z


@peer("topotoolbox", "NHAND, m", lambda ours: ours.nhand, 1)
def nhand(dem: Path, water: Path) -> Any:
    heights, wet = bands(dem), bands(water) == 1
    routes = [
        topotoolbox.FlowObject(surface(heights - np.float32(drop) * wet).fillsinks())
        for drop in (5, 10, 15, 20, 50, 100)
    ]
    streams = topotoolbox.StreamObject(routes[0], stream_pixels=wet)
    return routes[0].vertdistance2stream(streams, surface(heights).fillsinks()).z


@peer("scikit-image", "Water", lambda ours: ours.water)
def water_from_map(map: Path) -> Any:
    hue, saturation, _ = rgb2hsv(bands(map), channel_axis=0)
    return ndimage.binary_opening((np.abs(hue - 0.57) < 0.08) & (saturation > 0.1))


@peer("xarray-spatial", "Slope, degrees", lambda ours: ours.factors["slope"], 0.001)
def factors(dem: Path, names: list[str]) -> Any:
    heights = xr.DataArray(bands(dem), dims=("y", "x"), attrs={"res": (CELL, CELL)})
    return {name: getattr(xrspatial, name)(heights) for name in names}["slope"]


@peer("topotoolbox", "Log of the area", lambda ours: np.log(ours.watersheds.union_all().area), 0.1)
def watersheds(dem: Path, gauges: Path) -> Any:
    points, routed = gpd.read_file(gauges).geometry, topotoolbox.FlowObject(surface(bands(dem)))
    cells = rasterio.transform.rowcol(place(dem)["transform"], points.x, points.y)
    basins = routed.drainagebasins(np.ravel_multi_index(cells, routed.shape)).z.astype(np.int32)
    outlines = [shapely.geometry.shape(each) for each, _ in shapes(basins, basins > 0)]
    return np.log(shapely.area(outlines).sum() * CELL**2)


@peer("SciPy", "Depth, m", lambda ours: ours.depth, 1)
def depth(dem: Path, floods: Path) -> Any:
    return nearest_shore(bands(dem), bands(floods), smooth=False)


@peer("topotoolbox", "Extent", lambda ours: ours.extent)
def inundate(dem: Path, stage: float) -> Any:
    return np.maximum(stage - hand(dem), 0) > 0
