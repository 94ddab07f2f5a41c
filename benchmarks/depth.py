"""The error and speed of `depth`, and the extents of `inundate`, against hydraulic models."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import rioxarray
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from benchmarks.grids import in_metres, read
from benchmarks.timing import print_table, race
from overbank.api import Array, Features, Raster
from overbank.api.grid import NO_CODE, Grid
from overbank_flood import depth, hand, inundate

PERIODS = (10, 50, 100, 500)
# The errors are taken on an even draw of the flooded cells, because inverse distance is slow.
SCORED_CELLS = 20_000
# Where the five levels are, as shares of the way across the DEM.
PLACES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


class Flood(NamedTuple):
    place: str
    period: int
    dem: Raster
    depths: Array
    """By the hydraulic model. NaN outside its outline."""

    @property
    def name(self) -> str:
        return f"{self.place}, {self.period}-year"

    @property
    def outline(self) -> Array:
        return np.asarray(~np.isnan(self.depths), np.float32)


def run(data: Path) -> None:
    every = list(floods(data))
    rows = [errors(flood) for flood in every]
    ratio = np.exp(np.log([row["Ratio"] for row in rows]).mean())
    print_table(
        f"depth: RMSE in metres. The ratio's geometric mean is {ratio:.2f}", map(rounded, rows)
    )
    print_table("depth with a spoilt outline: RMSE, and the better peer's", map(spoilt, every))
    print_table("depth at York, against depths judged from photographs", york(data / "york"))
    print_table("inundate: CSI", (rounded(extents(flood)) for flood in every))
    print_table("depth against nearest shore", speeds(every[2], data))


def floods(data: Path) -> Iterator[Flood]:
    muncy, houston = read(data / "muncy/dem.tif"), read(data / "houston/dem.tif")
    for period in PERIODS:
        name = "depth" if period == 100 else f"depth_{period}y"
        yield Flood("Muncy", period, muncy, values(data / f"muncy/{name}.tif"))
    for period in PERIODS:
        levels = values(data / f"houston/level_{period}y.tif")
        yield Flood("Houston", period, houston, np.maximum(levels - houston.to_numpy(), 0))


def values(path: Path) -> Array:
    with rioxarray.open_rasterio(path, masked=True) as file:  # type: ignore[union-attr]
        return np.asarray(file[0], np.float32)


def rounded(row: dict[str, float | str]) -> dict[str, str]:
    return {key: each if isinstance(each, str) else f"{each:.2f}" for key, each in row.items()}


def shore_levels(ground: Array, outline: Array) -> tuple[Array, Array]:
    """The wet cells beside a dry one, and for each the mean height of its pairs."""
    wet, dry = outline == 1, np.pad(outline == 0, 1)
    shore = wet & (dry[:-2, 1:-1] | dry[2:, 1:-1] | dry[1:-1, :-2] | dry[1:-1, 2:])
    cells = np.argwhere(shore)
    rows, columns = np.moveaxis(cells[:, np.newaxis] + [(0, 1), (1, 0), (0, -1), (-1, 0)], 2, 0)
    beside = ground[rows.clip(0, len(ground) - 1), columns.clip(0, ground.shape[1] - 1)]
    return shore, (ground[shore] + beside.mean(axis=1, where=dry[rows + 1, columns + 1])) / 2


def nearest_shore(ground: Array, outline: Array, smooth: bool = True) -> Array:
    """The idea of FwDET: each cell takes the level of the nearest shore, smoothed over 5 cells."""
    shore, found = shore_levels(ground, outline)
    levels = np.zeros_like(ground)
    levels[shore] = found
    if smooth:
        sums, counts = (ndimage.uniform_filter(each, 5) for each in (levels, np.float32(shore)))
        levels[shore] = sums[shore] / counts[shore]
    nearest = ndimage.distance_transform_edt(~shore, return_distances=False, return_indices=True)
    return np.where(outline == 1, np.maximum(levels[*nearest] - ground, 0), 0)


def inverse_distance(ground: Array, outline: Array, cells: Array) -> Array:
    """The idea of FLEXTH: the 100 nearest shore levels, by inverse distance squared."""
    shore, levels = shore_levels(ground, outline)
    places = np.column_stack(np.unravel_index(cells, ground.shape))
    distances, nearest = KDTree(np.argwhere(shore)).query(places, 100)
    level = np.average(levels[nearest], 1, np.maximum(distances, 0.5) ** -2.0)
    return np.asarray(np.maximum(level - ground.take(cells), 0))


def by_each(dem: Raster, outline: Array, cells: Array) -> dict[str, Array]:
    return {
        "Nearest shore": nearest_shore(dem.to_numpy(), outline).take(cells),
        "Inverse distance": inverse_distance(dem.to_numpy(), outline, cells),
        "depth": depth(dem, Grid.of(dem).raster(outline)).depth.to_numpy().take(cells),
    }


def rmse(flood: Flood, outline: Array) -> dict[str, float]:
    cells = np.flatnonzero((outline == 1) & (flood.outline == 1))
    cells = np.random.default_rng(0).permutation(cells)[:SCORED_CELLS]
    return {
        name: float(np.sqrt(np.nanmean((found - flood.depths.take(cells)) ** 2)))
        for name, found in by_each(flood.dem, outline, cells).items()
    }


def errors(flood: Flood) -> dict[str, float | str]:
    *peers, ours = (found := rmse(flood, flood.outline)).values()
    given = depth(flood.dem, Grid.of(flood.dem).raster(flood.outline)).depth.to_numpy()
    lacking = f"{np.isnan(given[flood.outline == 1]).mean():.1%}"
    return {"Flood": flood.name, **found, "Ratio": ours / min(peers), "Given no depth": lacking}


def spoilt(flood: Flood) -> dict[str, str]:
    """The outline is moved two cells east. Then a band of a fifth of it is cut out, or blobs."""
    shifted = ndimage.shift(flood.outline, (0, 2), order=0, mode="nearest")
    band = np.abs(shifted.sum(axis=0).cumsum() / shifted.sum() - 0.5) < 0.1
    noise = np.random.default_rng(0).random(shifted.shape)
    blobs = ndimage.gaussian_filter(noise, max(shifted.shape) / 60)
    outlines = {
        "Shifted": shifted,
        "And a band unseen": np.where(band, np.float32(np.nan), shifted),
        "And a band called dry": shifted * ~band,
        "And blobs called dry": shifted * (blobs < np.quantile(blobs[shifted == 1], 0.8)),
    }
    row = {"Flood": flood.name}
    for name, outline in outlines.items():
        *peers, ours = rmse(flood, outline).values()
        row[name] = f"{ours:.2f} ({min(peers):.2f})"
    return row


def york(case: Path) -> Iterator[dict[str, object]]:
    dem, marks = read(case / "dem.tif"), pd.read_csv(case / "marks.csv")
    outline = values(case / "floods.tif") + 0 * dem.to_numpy()
    places = np.rint(Grid.of(dem).positions(marks["x"], marks["y"])).astype(int)
    cells = np.ravel_multi_index(tuple(places), dem.shape)
    for name, found in by_each(dem, outline, cells).items():
        misses = found - marks["depth_m"]
        rmse, median = np.sqrt((misses**2).mean()), misses.median()
        yield {"": name, "RMSE": f"{rmse:.2f}", "Median error": f"{median:+.2f}"}


def gauges(flood: Flood, tributary: bool = False) -> Features:
    """The model's level at five places in the main channel, and perhaps one on Muncy Creek."""
    ground = flood.dem.to_numpy()
    smooth = ndimage.uniform_filter(ground, 9)
    if flood.place == "Muncy":
        rows = (PLACES * len(ground)).astype(int)
        columns = smooth[rows, :660].argmin(axis=1)
    else:
        columns = (30 + PLACES * 400).astype(int)
        rows = smooth[:, columns].argmin(axis=0)
    if tributary:
        rows, columns = (
            np.append(rows, 200 + smooth[200:500, 1150].argmin()),
            np.append(columns, 1150),
        )
    grid, levels = Grid.of(flood.dem), (ground + flood.depths)[rows, columns]
    points = shapely.points(*grid.centres(rows, columns))
    return gpd.GeoDataFrame({"level": levels}, geometry=points, crs=grid.crs)


def extents(flood: Flood) -> dict[str, float | str]:
    wet, heights = flood.depths > 0, hand(flood.dem).hand.to_numpy()

    def csi(found: Array) -> float:
        return float(np.count_nonzero(found & wet) / np.count_nonzero(found | wet))

    def from_levels(tributary: bool) -> Array:
        return inundate(flood.dem, levels=gauges(flood, tributary)).extent.to_numpy()

    extent = from_levels(False)
    return {
        "Flood": flood.name,
        "Best stage on HAND": max(csi(heights < stage) for stage in np.arange(1, 16, 0.1)),
        "Five levels": csi(extent == 1),
        "And one on the creek": csi(from_levels(True) == 1) if flood.place == "Muncy" else "",
        "Flood called dry": f"{(extent[wet] == 0).mean():.1%}",
        "Land not modelled": f"{(extent[~np.isnan(flood.dem)] == NO_CODE).mean():.0%}",
    }


def speeds(flood: Flood, data: Path) -> Iterator[dict[str, str]]:
    ground, outline = flood.dem.to_numpy(), flood.outline
    larger = [np.pad(each, (0, 3 * len(each)), "symmetric") for each in (ground, outline)]
    torridge = read(data / "torridge/dem.tif")
    ribbons = np.float32(inundate(torridge, stage=3, stream_area=20).extent == 1)
    yield speed("Muncy", ground, outline, 5)
    yield speed("Muncy, mirrored", *larger, 5)  # type: ignore[call-arg]
    yield speed("Torridge, a simulated flood a few cells wide", torridge.to_numpy(), ribbons, 50)


def speed(name: str, ground: Array, outline: Array, cell: float) -> dict[str, str]:
    rasters = in_metres(ground, cell), in_metres(outline, cell)
    laps = race(
        {"peer": lambda: nearest_shore(ground, outline, False), "ours": lambda: depth(*rasters)}, 5
    )
    peer, ours = laps["peer"].seconds, laps["ours"].seconds
    times = {"Nearest shore": f"{peer:.3f} s", "depth": f"{ours:.3f} s"}
    return {
        "Grid": name,
        "Cells": f"{ground.size / 1e6:.1f} M",
        **times,
        "Speed": f"{peer / ours:.1f}x",
    }
