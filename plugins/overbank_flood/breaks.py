"""Class breaks. A break is the highest value of its class, and the top class has none."""

import numpy as np

from overbank.api import Array
from overbank.api.grid import NO_CODE
from overbank_flood.compute import at, in_parallel, kernel, spans

BINS = 2**16
CHUNK = 2**22


def natural(values: Array, count: int) -> Array:
    """Fisher-Jenks: the breaks that leave the least variance within the classes.

    Exact over a fine histogram of all the values; a sample would move the breaks from run to run.
    """
    values = values.ravel()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    scale = BINS / (high - low) if high > low else 0.0
    parts = in_parallel(
        lambda part: _histogram(values[part], low, scale), spans(len(values), CHUNK)
    )
    weights, sums = np.sum(parts, axis=0)[:, :2].T
    tops = np.max(parts, axis=0)[:, 2]
    used = weights > 0
    count = min(count, int(used.sum()))
    cuts = _best_cuts(np.cumsum(np.r_[0, weights[used]]), np.cumsum(np.r_[0, sums[used]]), count)
    return np.asarray(tops[used][cuts - 1])


def equal_intervals(values: Array, count: int, span: tuple[float, float] | None) -> Array:
    low, high = span or (float(np.nanmin(values)), float(np.nanmax(values)))
    return np.unique(np.linspace(low, high, count + 1)[1:-1]) if high > low else np.empty(0)


def quantiles(values: Array, count: int) -> Array:
    ordered = np.sort(values, axis=None)
    known = ordered[: np.count_nonzero(~np.isnan(ordered))]
    breaks = np.unique(known[-(-len(known) * np.arange(1, count) // count) - 1])
    return np.asarray(breaks[breaks < known[-1]], float)


def assign(values: Array, breaks: Array) -> Array:
    """Classes from 1. Breaks are rounded as the values are, so 0.2 is within a break of 0.2."""
    classes = np.empty(values.shape, np.uint8)
    flat, codes, limits = values.ravel(), classes.ravel(), breaks.astype(np.float32)
    in_parallel(lambda part: _assign(flat[part], limits, codes[part]), spans(len(flat), CHUNK))
    return classes


@kernel
def _histogram(values: Array, low: float, scale: float) -> Array:
    """Each bin's count, sum above `low`, and highest value."""
    bins = np.zeros((BINS + 1, 3))
    bins[:, 2] = -np.inf
    for value in values:
        if not np.isnan(value):
            place = at((value - low) * scale)
            bins[place, 0] += 1
            bins[place, 1] += value - low
            bins[place, 2] = max(bins[place, 2], value)
    return bins


@kernel
def _best_cuts(weights: Array, sums: Array, count: int) -> Array:
    """Dynamic programming on running totals: the least variance is the most of sum² / weight.

    The best last cut never moves left as the end moves right, so solving the middle end first
    halves the search for the others.
    """
    size = len(weights) - 1
    best = sums**2 / weights
    last_cut = np.zeros((count, size + 1), np.int64)
    for classes in range(1, count):
        fewer = best.copy()
        pending = [(classes + 1, size, classes, size - 1)]
        while pending:
            first, last, left, right = pending.pop()
            end = (first + last) // 2
            best[end] = -np.inf
            for cut in range(left, min(right, end - 1) + 1):
                gain = fewer[cut] + (sums[end] - sums[cut]) ** 2 / (weights[end] - weights[cut])
                if gain > best[end]:
                    best[end], last_cut[classes, end] = gain, cut
            if first < end:
                pending.append((first, end - 1, left, last_cut[classes, end]))
            if end < last:
                pending.append((end + 1, last, last_cut[classes, end], right))
    cuts = np.empty(count - 1, np.int64)
    for classes in range(count - 1, 0, -1):
        size = cuts[classes - 1] = last_cut[classes, size]
    return cuts


@kernel
def _assign(values: Array, breaks: Array, classes: Array) -> None:
    for start in range(0, len(values), 4096):
        part, codes = values[start : start + 4096], classes[start : start + 4096]
        for cell in range(len(part)):
            codes[cell] = NO_CODE if np.isnan(part[cell]) else 1
        for limit in breaks:
            for cell in range(len(part)):
                codes[cell] += part[cell] > limit
