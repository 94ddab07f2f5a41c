"""The heart of each process, as a few lines on the usual libraries. Each reads the same files.

They skip what Overbank adds: no data, alignment, checks, applicability, baselines and notes.
"""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import ckwrap
import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shap
import topotoolbox
import xarray as xr
import xrspatial
from matplotlib import pyplot
from pyproj import Transformer
from rasterio.features import rasterize, shapes
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.color import rgb2hsv
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.preprocessing import scale
from xgboost import XGBClassifier

from benchmarks.even.inputs import TREES
from overbank.api import Array

PEERS: dict[str, tuple[str, Callable[..., Any]]] = {}


def peer(library: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        PEERS[function.__name__.replace("_", "-")] = library, function
        return function

    return register


def bands(path: Path) -> Array:
    with rasterio.open(path, num_threads="all_cpus") as file:
        return file.read().squeeze()


def place(path: Path) -> dict[str, Any]:
    with rasterio.open(path) as file:
        return {"out_shape": file.shape, "transform": file.transform}


def surface(heights: Array) -> Any:
    grid = topotoolbox.GridObject()
    grid.z, grid.cellsize = heights, 30.0
    return grid


def drawn(stack: Array, flooded: Array, seed: int = 0, count: int = 3000) -> tuple[Array, ...]:
    """Features, labels and blocks."""
    choice = np.random.default_rng(seed).choice
    cells = np.concatenate(
        [
            choice(np.flatnonzero(flooded == label), size)
            for label, size in ((1, count), (0, 3 * count))
        ]
    )
    rows, columns = np.divmod(cells, flooded.shape[1])
    blocks = 6 * (6 * rows // len(flooded)) + 6 * columns // len(flooded)
    return np.nan_to_num(stack[:, rows, columns].T), flooded.ravel()[cells], blocks


def held_out(stack: Array, flooded: Array, models: Any) -> list[float]:
    """Each model's AUC on five folds of 100,000 cells, and on a split of its own samples."""
    features, labels, blocks = drawn(stack, flooded)
    cells, truth, homes = drawn(stack, flooded, 1, 25_000)
    splits = [(blocks % 5 != fold, homes % 5 == fold) for fold in range(5)]
    splits.append((np.arange(len(labels)) % 10 < 7, np.arange(len(truth)) % 30 == 0))
    return [
        metrics.roc_auc_score(
            truth[held], model.fit(features[kept], labels[kept]).predict_proba(cells[held])[:, 1]
        )
        for model in models
        for kept, held in splits
    ]


def rows_of(samples: Path) -> tuple[pd.DataFrame, Array, Array]:
    table = gpd.read_file(samples)
    across, down = (pd.cut(each, 6, labels=False) for each in (table.geometry.x, table.geometry.y))
    return (
        table.drop(columns=["geometry", "label"]).fillna(0),
        table["label"].to_numpy(),
        6 * across + down,
    )


@cache
def trained(model: Path) -> XGBClassifier:
    """Of the same size as ours. Fitting it is not timed."""
    return XGBClassifier(**TREES).fit(*rows_of(model.with_name("samples.gpkg"))[:2])


@peer("topotoolbox")
def flow(dem: Path) -> Any:
    land = surface(bands(dem))
    return land.fillsinks(), topotoolbox.FlowObject(land).flow_accumulation()


@peer("topotoolbox")
def hand(dem: Path) -> Any:
    routed = topotoolbox.FlowObject(land := surface(bands(dem)))
    return routed.vertdistance2stream(topotoolbox.StreamObject(routed, threshold=1111), land)


@peer("topotoolbox")
def nhand(dem: Path, water: Path) -> Any:
    heights, wet = bands(dem), bands(water) == 1
    routes = [
        topotoolbox.FlowObject(surface(heights - np.float32(drop) * wet))
        for drop in (5, 10, 15, 20, 50, 100)
    ]
    return routes[0].vertdistance2stream(
        topotoolbox.StreamObject(routes[0], stream_pixels=wet), surface(heights)
    )


@peer("scikit-image")
def water_from_map(map: Path) -> Any:
    hue, saturation, _ = rgb2hsv(bands(map), channel_axis=0)
    return ndimage.binary_opening((np.abs(hue - 0.57) < 0.08) & (saturation > 0.1))


@peer("xarray-spatial")
def factors(dem: Path, names: list[str]) -> Any:
    heights = xr.DataArray(bands(dem), dims=("y", "x"), attrs={"res": (30.0, 30.0)})
    return [getattr(xrspatial, name)(heights) for name in names]


@peer("topotoolbox")
def watersheds(dem: Path, gauges: Path) -> Any:
    points, routed = gpd.read_file(gauges).geometry, topotoolbox.FlowObject(surface(bands(dem)))
    cells = rasterio.transform.rowcol(place(dem)["transform"], points.x, points.y)
    basins = routed.drainagebasins(np.ravel_multi_index(cells, routed.shape)).z.astype(np.int32)
    return list(shapes(basins, basins > 0))


@peer("NumPy")
def frequency_ratio(factors: Path, floods: Path) -> Any:
    flooded, index = bands(floods).ravel() == 1, 0
    for layer in bands(factors):
        grades = np.digitize(
            layer.ravel(), np.nanquantile(layer.ravel()[::10], [0.2, 0.4, 0.6, 0.8])
        )
        shares = np.bincount(grades[flooded], minlength=5) / np.bincount(grades, minlength=5).clip(
            1
        )
        index = index + (shares / flooded.mean())[grades]
    return index


@peer("NumPy")
def sample(factors: Path, floods: Path) -> Any:
    return drawn(bands(factors), bands(floods))


@peer("scikit-learn")
def screen(samples: Path) -> Any:
    table, labels, _ = rows_of(samples)
    values, chosen, best = scale(table), [], np.inf
    PCA().fit(values), np.linalg.pinv(table.corr().fillna(0))

    def aic(columns: list[int]) -> float:
        fitted = LogisticRegression(solver="newton-cholesky").fit(values[:, columns], labels)
        return 2 * len(columns) + 2 * metrics.log_loss(
            labels, fitted.predict_proba(values[:, columns]), normalize=False
        )

    while trials := [
        (aic([*chosen, each]), each) for each in range(values.shape[1]) if each not in chosen
    ]:
        if min(trials)[0] >= best:
            break
        best, chosen = min(trials)[0], [*chosen, min(trials)[1]]
    return chosen


@peer("XGBoost")
def train(samples: Path, learner: str, parameters: dict[str, int]) -> Any:
    table, labels, blocks = rows_of(samples)
    cross_val_predict(XGBClassifier(**parameters), table, labels, groups=blocks, cv=GroupKFold())
    cross_val_predict(XGBClassifier(**parameters), table, labels, cv=KFold(shuffle=True))
    return XGBClassifier(**parameters).fit(table, labels)


@peer("XGBoost")
def predict(model: Path, factors: Path) -> Any:
    stack = bands(factors)
    return trained(model).predict_proba(stack.reshape(len(stack), -1).T)


@peer("shap")
def explain(model: Path, samples: Path) -> Any:
    found = shap.TreeExplainer(trained(model))(rows_of(samples)[0].sample(1000, replace=True))
    shap.plots.beeswarm(found, show=False)
    shap.plots.scatter(found[:, :6], show=False)
    shap.plots.waterfall(found[0], show=False)
    for number in pyplot.get_fignums():
        pyplot.figure(number).savefig(io.BytesIO())
    pyplot.close("all")


@peer("shap")
def explain_place(model: Path, factors: Path, longitude: float, latitude: float) -> Any:
    with rasterio.open(factors) as file:
        (values,) = file.sample(
            [Transformer.from_crs(4326, file.crs).transform(latitude, longitude)]
        )
    return shap.TreeExplainer(trained(model))(values[np.newaxis])


@peer("ckwrap")
def classify(raster: Path) -> Any:
    return ckwrap.ckmeans(np.nan_to_num(bands(raster)).ravel(), 5).labels


@peer("XGBoost")
def cross_validate(factors: Path, floods: Path, learner: str, parameters: dict[str, int]) -> Any:
    """In blocks, at random, and for the baseline."""
    model, plain = XGBClassifier(**parameters), LogisticRegression(solver="newton-cholesky")
    return held_out(bands(factors), bands(floods), [model, model, plain])


@peer("scikit-learn")
def validate(susceptibility: Path, floods: Path) -> Any:
    index, flooded = np.nan_to_num(bands(susceptibility)).ravel(), bands(floods).ravel() == 1
    return metrics.roc_auc_score(flooded, index), metrics.average_precision_score(flooded, index)


@peer("XGBoost")
def compare(factors: Path, floods: Path, learners: list[str]) -> Any:
    models = (
        XGBClassifier(n_estimators=120, max_depth=5),
        LogisticRegression(solver="newton-cholesky"),
    )
    return held_out(bands(factors), bands(floods), models)


@peer("XGBoost")
def spread(factors: Path, floods: Path, learner: str, parameters: dict[str, int]) -> Any:
    stack, flooded = bands(factors), bands(floods)
    cells = np.ascontiguousarray(stack.reshape(len(stack), -1).T)
    models = [
        XGBClassifier(**parameters).fit(*drawn(stack, flooded, seed)[:2]) for seed in range(5)
    ]
    return np.std([model.predict_proba(cells)[:, 1] for model in models], axis=0)


@peer("pandas")
def exposure(classes: Path, zones: Path, layers: dict[str, Path]) -> Any:
    areas = gpd.read_file(zones)
    codes = rasterize(zip(areas.geometry, areas["zone"], strict=True), **place(classes))
    cells = {"zone": codes, "class": bands(classes), "people": bands(layers["people"])}
    table = pd.DataFrame({name: each.ravel() for name, each in cells.items()})
    return table.groupby(["zone", "class"])["people"].agg(["sum", "size"])


@peer("ckwrap")
def change(before: Path, after: Path) -> Any:
    first, second = (np.nan_to_num(bands(path)).ravel() for path in (before, after))
    centres = ckwrap.ckmeans(first[::10], 5).centers
    old, new = (np.digitize(each, (centres[1:] + centres[:-1]) / 2) for each in (first, second))
    return new - old, np.bincount(5 * old + new)


@peer("SciPy")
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


@peer("GeoPandas")
def capacity_per_area(facilities: Path, zones: Path, like: Path) -> Any:
    areas = gpd.read_file(zones)
    totals = areas.sjoin(gpd.read_file(facilities)).groupby(level=0)["capacity"].sum()
    density = (totals / areas.area * 1e6).fillna(0)
    return rasterize(zip(areas.geometry, density, strict=True), dtype="float32", **place(like))


@peer("pandas")
def gauge_features(gauges: Path, peaks: Path, level_unit: str) -> Any:
    return gpd.read_file(gauges).merge(pd.read_csv(peaks).eval("rise = peak - before"))


@peer("rasterio")
def echo(text: str, image: Path) -> Any:
    return bands(image)
