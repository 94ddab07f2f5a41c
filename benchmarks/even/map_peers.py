"""Peers of the processes that class, add up and outline maps, and of those that join tables."""

from pathlib import Path
from typing import Any

import ckwrap
import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.features import rasterize, shapes
from scipy import ndimage
from scipy.spatial.distance import cdist

from benchmarks.even.peers import bands, peer, place
from overbank.api import Array


@peer("ckwrap", "Class", lambda ours: ours.classes)
def classify(raster: Path) -> Any:
    return ckwrap.ckmeans(np.nan_to_num(bands(raster)).ravel(), 5).labels + 1


@peer(
    "pandas",
    "Thousands of people",
    lambda ours: ours.table.query("area_km2 > 0")["people"] / 1000,
    0.01,
)
def exposure(classes: Path, zones: Path, layers: dict[str, Path]) -> Any:
    areas = gpd.read_file(zones)
    codes = rasterize(zip(areas.geometry, areas["zone"], strict=True), **place(classes))
    cells = {"zone": codes, "class": bands(classes), "people": bands(layers["people"])}
    table = pd.DataFrame({name: each.ravel() for name, each in cells.items()})
    return table.groupby(["zone", "class"])["people"].agg(["sum", "size"])["sum"] / 1000


@peer("ckwrap", "Change of class", lambda ours: ours.change)
def change(before: Path, after: Path) -> Any:
    first, second = (np.nan_to_num(bands(path)).ravel() for path in (before, after))
    centres = ckwrap.ckmeans(first[::10], 5).centers
    old, new = (np.digitize(each, (centres[1:] + centres[:-1]) / 2) for each in (first, second))
    np.bincount(5 * old + new)
    return new - old


@peer("rasterio", "Class", lambda ours: ours.assets["class"])
def assess(assets: Path, classes: Path, susceptibility: Path) -> Any:
    rows = gpd.read_file(assets)
    for name, path in {"class": classes, "index": susceptibility}.items():
        with rasterio.open(path) as file:
            rows[name] = np.concatenate(list(file.sample(rows.get_coordinates().to_numpy())))
    return rows["class"]


def areas(outlines: gpd.GeoDataFrame) -> Any:
    return outlines.area.groupby(outlines["class"]).sum()


@peer("GDAL", "Areas, m²", lambda ours: areas(ours.polygons), 1)
def polygons(classes: Path) -> Any:
    found = shapes(bands(classes), transform=place(classes)["transform"])
    rows = [{"geometry": shapely.geometry.shape(each), "class": code} for each, code in found]
    return areas(gpd.GeoDataFrame(rows))


@peer("SciPy", "Map", lambda ours: ours.map)
def agreement(classes: Path, reference: Path) -> Any:
    """The counts for every threshold, the map, and the ten largest misses and false alarms."""
    ranks, wet = bands(classes), bands(reference) == 1
    np.bincount((2 * ranks + wet).ravel())
    found = np.uint8([0, 2, 3, 1])[2 * (ranks >= 4) + wet]
    for code in (2, 3):
        patches, _ = ndimage.label(found == code, np.ones((3, 3)))
        largest = np.bincount(patches.ravel())[1:].argsort()[-10:] + 1
        list(shapes(patches, np.isin(patches, largest), 8))
    return found


@peer("SciPy", "Rain, mm", lambda ours: ours.surface, 0.01)
def interpolate(stations: Path, like: Path) -> Any:
    points, grid = gpd.read_file(stations), place(like)
    known, (rows, columns) = points.get_coordinates().to_numpy(), grid["out_shape"]

    def row_of(row: int) -> Array:
        centres = np.column_stack(
            grid["transform"] * (np.arange(columns) + 0.5, np.full(columns, row + 0.5))
        )
        weights = 1 / cdist(centres, known, "sqeuclidean").clip(1e-9)
        return weights @ points["rain"].to_numpy() / weights.sum(axis=1)

    return np.array([row_of(row) for row in range(rows)])


@peer("GeoPandas", "Capacity", lambda ours: ours.surface, 0.01)
def capacity_per_area(facilities: Path, zones: Path, like: Path) -> Any:
    areas = gpd.read_file(zones)
    totals = areas.sjoin(gpd.read_file(facilities)).groupby(level=0)["capacity"].sum()
    density = (totals / areas.area * 1e6).fillna(0)
    return rasterize(zip(areas.geometry, density, strict=True), dtype="float32", **place(like))


@peer("pandas", "Rise, m", lambda ours: sorted(ours.samples["rise"]), 0.0001)
def gauge_features(gauges: Path, peaks: Path, level_unit: str) -> Any:
    table = gpd.read_file(gauges).merge(pd.read_csv(peaks).eval("rise = peak - before"))
    return sorted(table["rise"])


@peer("rasterio", "Cells", lambda ours: ours.image)
def echo(text: str, image: Path) -> Any:
    return bands(image)
