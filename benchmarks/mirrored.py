"""A real DEM mirrored out to any size, as a file, with a simulated flood record to match."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from pyproj import Transformer

from benchmarks.study import FLOODS, simulate_record
from overbank.api import Array
from overbank.api.tiles import split

NO_DATA = -9999


def write_dem(source: Path, side: int, path: Path) -> Path:
    with rasterio.open(source) as file:
        heights, crs, transform = file.read(1, masked=True), file.crs, file.transform
    heights = heights.astype(np.float32).filled(NO_DATA)
    rows, columns = (_reflected(np.arange(side), size) for size in heights.shape)
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "bigtiff": "if_safer"}
    packing = {"compress": "deflate", "zlevel": 1, "predictor": 3, "num_threads": "all_cpus"}
    shape = side, side, 1, crs, transform, "float32", NO_DATA
    with rasterio.open(path, "w", "GTiff", *shape, **layout, **packing) as file:
        for down, across in split((side, side), 2048):
            window = (down.start, down.stop), (across.start, across.stop)
            file.write(heights[rows[down]][:, columns[across]], 1, window=window)
    return path


def write_record(source: Path, side: int, path: Path) -> Path:
    """Points that are simulated on the source, and mirrored with it. Each copy has a fifth."""
    simulate_record(source, path)
    points = pd.read_csv(path).to_numpy().T
    with rasterio.open(source) as file:
        shape, transform = file.shape, file.transform
        cells = np.array(rasterio.transform.rowcol(transform, *points))
        to_degrees = Transformer.from_crs(file.crs, 4326, always_xy=True)
    generator, found = np.random.default_rng(0), []
    for copy in np.ndindex(*(-(-side // size) for size in shape)):
        own = cells[:, generator.choice(FLOODS, FLOODS // 5, replace=False)]
        found.append(
            [
                number * size + (size - 1 - places if number % 2 else places)
                for number, size, places in zip(copy, shape, own, strict=True)
            ]
        )
    rows, columns = (every := np.hstack(found))[:, (every < side).all(axis=0)]
    lon, lat = to_degrees.transform(*(transform @ (columns + 0.5, rows + 0.5)))
    pd.DataFrame({"lon": lon, "lat": lat}).to_csv(path, index=False)
    return path


def _reflected(places: Array, size: int) -> Array:
    return np.where(places // size % 2, size - 1 - places % size, places % size)
