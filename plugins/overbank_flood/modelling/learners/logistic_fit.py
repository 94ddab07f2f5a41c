"""Small penalised logistic regressions with an offset, which scikit-learn does not fit."""

import numpy as np
from scipy.special import expit

from overbank.api import Array


def ridge(
    terms: Array,
    flooded: Array,
    counts: Array,
    offset: Array | float,
    penalty: float = 1,
    prior: float = 0,
) -> Array:
    """An intercept, and weights that are drawn towards `prior`. It is Newton's method."""
    centres = terms.mean(axis=0)
    columns = np.column_stack([np.ones(len(terms)), terms - centres])
    penalties = np.append(1e-6, np.full(terms.shape[1], penalty))
    found = np.zeros(len(penalties))
    for _ in range(50):
        chance = expit(columns @ found + offset)
        curvature = (columns.T * (counts * chance * (1 - chance))) @ columns + np.diag(penalties)
        slope = columns.T @ (counts * (flooded - chance)) - penalties * (found - prior)
        step = np.linalg.solve(curvature, slope)
        found += step / max(1, np.abs(columns @ step).mean() / 2)
        if np.abs(step).max() < 1e-3:
            break
    return np.append(found[0] - centres @ found[1:], found[1:])


def signed_ridge(
    terms: Array, signs: Array, flooded: Array, counts: Array, offset: Array, penalty: float
) -> Array:
    """The same, without any term whose weight would lack its sign. A sign of 0 leaves one out."""
    used, found = signs != 0, np.zeros(1 + len(signs))
    while True:
        fitted = ridge(terms[:, used], flooded, counts, offset, penalty)
        if not (wrong := fitted[1:] * signs[used] < 0).any():
            found[np.append(True, used)] = fitted
            return found
        used[np.flatnonzero(used)[wrong]] = False


def group_offsets(
    groups: Array, flooded: Array, counts: Array, offset: Array, penalty: float
) -> Array:
    """For each row, an intercept of its group's own, which is drawn towards 0."""
    found = np.zeros(groups.max() + 1)
    for _ in range(10):
        chance = expit(offset + found[groups])
        slope = np.bincount(groups, counts * (flooded - chance)) - penalty * found
        curvature = np.bincount(groups, counts * chance * (1 - chance)) + penalty
        found += np.clip(slope / curvature, -1, 1)
    return np.asarray(found[groups])
