"""The study as a competent analyst would script it: pysheds, SciPy, scikit-learn and shap.

python -m benchmarks.plain_study DEM POINTS.csv FOLDER
"""

import json
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import rasterio
import shap
from pysheds import _sgrid
from pysheds.grid import Grid
from scipy import ndimage
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

np.in1d = lambda values, tests: np.isin(values, tests).ravel()  # noqa: NPY201 - pysheds calls it
# Numba cannot build on this generator once it is cached.
_sgrid.count = numba.njit(_sgrid.count.py_func)


def derive(path, heights, across, down):
    grid = Grid.from_raster(path)
    surface = grid.resolve_flats(grid.fill_depressions(grid.read_raster(path).astype(float)))
    cells = np.maximum(np.asarray(grid.accumulation(grid.flowdir(surface)), np.float32), 1)
    east, north = ndimage.sobel(heights, 1) / (8 * across), -ndimage.sobel(heights, 0) / (8 * down)
    gradient = np.hypot(east, north)
    xx, yy = (
        ndimage.correlate1d(heights, [1, -2, 1], axis) / size**2
        for axis, size in ((1, across), (0, down))
    )
    xy = np.gradient(east, -down, axis=0)
    squared, tangent = np.maximum(gradient**2, 1e-12), np.maximum(gradient, 0.001)
    area = cells * (across * down) ** 0.5
    streams = cells * across * down >= 1e6
    metres, (rows, columns) = ndimage.distance_transform_edt(
        ~streams, (down, across), return_indices=True
    )
    row, column = np.indices(heights.shape, sparse=True)
    padded = np.pad(heights, 1, "edge")
    near = [
        padded[a : a + len(heights), b : b + heights.shape[1]] for a in range(3) for b in range(3)
    ]
    layers = [
        heights,
        np.degrees(np.arctan(gradient)),
        np.degrees(np.arctan2(-east, -north)) % 360,
        100 * (2 * xy * east * north - xx * north**2 - yy * east**2) / squared,
        100 * (xx * east**2 + yy * north**2 + 2 * xy * east * north) / squared,
        (area / 22.13) ** 0.6 * (np.sin(np.arctan(tangent)) / 0.0896) ** 1.3,
        np.log(area * tangent),
        np.log(area / tangent),
        metres,
        np.degrees(np.arctan2((columns - column) * across, (row - rows) * down)) % 360,
        heights - (sum(near) - heights) / 8,
        np.sqrt(sum((each - heights) ** 2 for each in near)),
    ]
    return np.nan_to_num(np.stack(layers, axis=-1, dtype=np.float32).reshape(-1, len(layers)))


def main(dem, points, folder):
    with rasterio.open(dem) as file:
        heights, profile = file.read(1, masked=True).astype(np.float32).filled(np.nan), file.profile
        down = file.res[1] * 111_000
        across = float(down * np.cos(np.radians(np.mean(file.bounds[1::2]))))
        table = pd.read_csv(points)
        floods = np.ravel_multi_index(
            rasterio.transform.rowcol(file.transform, table.lon, table.lat), file.shape
        )
    features, land = derive(dem, heights, across, down), np.flatnonzero(~np.isnan(heights))

    generator = np.random.default_rng(0)
    chosen = np.r_[floods, generator.choice(np.flatnonzero(np.abs(heights) > 0), len(floods))]
    labels = np.repeat([1, 0], len(floods))
    rows, columns = np.divmod(chosen, heights.shape[1])
    blocks = rows * 7 // len(heights) * 7 + columns * 7 // heights.shape[1]
    forest = RandomForestClassifier(200, n_jobs=-1, random_state=0)
    scores = cross_val_predict(
        forest, features[chosen], labels, groups=blocks, cv=GroupKFold(5), method="predict_proba"
    )
    forest.fit(features[chosen], labels)

    index = np.full(heights.size, np.nan, np.float32)
    for part in np.array_split(land, len(land) // 500_000 + 1):
        index[part] = forest.predict_proba(features[part])[:, 1]
    centres = np.sort(
        KMeans(5, random_state=0)
        .fit(index[generator.choice(land, 100_000), None])
        .cluster_centers_[:, 0]
    )
    classes = np.where(np.isnan(index), 0, 1 + np.digitize(index, (centres[1:] + centres[:-1]) / 2))
    values = shap.TreeExplainer(forest).shap_values(features[generator.choice(chosen, 1000)])

    for name, layer, blank in (
        ("susceptibility", index, np.nan),
        ("classes", classes.astype("u1"), 0),
    ):
        settings = profile | {
            "dtype": layer.dtype,
            "nodata": blank,
            "compress": "deflate",
            "zlevel": 1,
        }
        with rasterio.open(Path(folder, f"{name}.tif"), "w", **settings) as file:
            file.write(layer.reshape(heights.shape), 1)
    found = {
        "auc": roc_auc_score(labels, scores[:, 1]),
        "importance": np.abs(values[..., 1]).mean(0).tolist(),
    }
    Path(folder, "scores.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
