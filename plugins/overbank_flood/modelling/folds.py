"""Folds for cross-validation: square blocks of land, or rows at random."""

import numpy as np
import shapely
from numpy.random import Generator

from overbank.api import Array, InputError

# Enough blocks for five folds to be alike, and few enough that each is a new place.
BLOCKS = 40


def default_block_size(area: float) -> float:
    """The side in metres, to two figures, of blocks that divide so many km² into `BLOCKS`."""
    return float(f"{np.sqrt(area / BLOCKS) * 1000:.2g}")


def hull_area(positions: Array) -> float:
    """km² that the samples span. If they lie along a line, a strip a block wide."""
    hull = shapely.convex_hull(shapely.multipoints(positions))
    return float(max(hull.area, np.ptp(positions, axis=0).max() ** 2 / BLOCKS, 1) / 1e6)


def blocks(positions: Array, size: float) -> Array:
    east, north = ((positions - positions.min(axis=0)) // size).astype(np.int64).T
    return np.asarray(np.unique(east * (north.max() + 1) + north, return_inverse=True)[1])


def spatial_folds(groups: Array, labels: Array | None, count: int, generator: Generator) -> Array:
    """Each row's fold. Blocks stay whole, and the floods are shared out as evenly as they allow.

    There are fewer folds than `count` if fewer blocks hold floods.
    """
    rows = np.bincount(groups)
    floods = rows if labels is None else np.bincount(groups, labels)
    count = min(count, int(np.count_nonzero(floods)))
    fold_of = np.zeros(len(rows), np.int64)
    loads = np.zeros((2, count))
    shuffled = generator.permutation(len(rows))
    for block in shuffled[np.argsort(-floods[shuffled], kind="stable")]:
        fold_of[block] = fold = np.argmin(loads[0 if floods[block] else 1])
        loads[:, fold] += floods[block], rows[block]
    folds = fold_of[groups]
    if count < 2 or (labels is not None and len(np.unique(folds[labels == 0])) < 2):
        what = "samples" if labels is None else "floods" if count < 2 else "non-flood samples"
        raise InputError(
            "block_size",
            f"all the {what} lie in one block, so none can be held out to score the map. Give a "
            "record that covers more ground, or choose a smaller block_size.",
        )
    return folds


def random_folds(size: int, labels: Array | None, count: int, generator: Generator) -> Array:
    """Each row's fold, with each class dealt out evenly."""
    fewest = size if labels is None else int(np.bincount(labels, minlength=2).min())
    if fewest < 2:
        raise InputError("samples", "cross-validation needs at least two samples of each class")
    order = generator.permutation(size)
    if labels is not None:
        order = order[np.argsort(labels[order], kind="stable")]
    folds = np.empty(size, np.int64)
    folds[order] = np.arange(size) % min(count, fewest)
    return folds
