"""Noticing the rivers that enter across the DEM's edge, and guessing their size.

A large river crosses the edge in a deep and narrow notch, which is the lowest place for a long way
along that edge, and runs on gently from there. A brook, or a pass on a divide, runs on steeply.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from overbank.api import Array
from overbank_flood.terrain.channels import Channels
from overbank_flood.terrain.dem import Dem

# All in metres. Two notches are at least SPACING apart, and lower ground on the edge is looked for
# as far as ISOLATION. A notch's depth is measured over SIDES, and its river's gradient over REACH.
SPACING, ISOLATION, SIDES, REACH = 200, 5000, 1000, 3000
CUT_BUDGET = 2000
GENTLEST = 0.3 / REACH

# A logistic model of whether a notch drains over 25 km², on the logs of its gradient, depth,
# isolation and width. It was fitted to 12,000 notches in windows cut from seven larger DEMs, in
# which the true areas were known.
WEIGHTS, INTERCEPT = np.array([-0.76, 0.37, 0.35, -0.56]), -5.79
LEAST_ODDS = -0.5
AREAS = (25, 2000)


class Notch(NamedTuple):
    cell: int
    depth: float
    isolation: float
    """How far it is to lower ground on the edge."""
    width: float

    def log_odds(self, gradient: float) -> float:
        return float(WEIGHTS @ np.log([gradient, *self[1:]]) + INTERCEPT)


class River(NamedTuple):
    path: Array
    area: float


def entering_rivers(dem: Dem, channels: Channels) -> Iterator[River]:
    steps = int(REACH / channels.lengths[:, :2].min()) + 2
    for notch in _notches(dem, channels.filled):
        if notch.log_odds(GENTLEST) < LEAST_ODDS:
            continue
        breach = channels.breach(notch.cell, CUT_BUDGET, notch.isolation / 2)
        if not len(breach):
            continue
        reach = np.append(breach[:-1], channels.downstream(breach[-1], steps))
        if (excess := notch.log_odds(_gradient(reach, channels)) - LEAST_ODDS) >= 0:
            path = np.append(breach[:-1], channels.downstream(breach[-1]))
            yield River(path, float(np.clip(AREAS[0] * np.exp(2 * excess), *AREAS)))


def _notches(dem: Dem, filled: Array) -> Iterator[Notch]:
    """The low points along the edge of the data, the most isolated first."""
    cells = dem.edge[np.argsort(filled.ravel()[dem.edge], kind="stable")]
    heights = filled.ravel()[cells]
    sizes = [each.mean() for each in reversed(dem.grid.cell_size)]
    places = np.column_stack(np.divmod(cells, filled.shape[1])) * sizes
    spacing = max(SPACING, 3 * max(sizes))
    squares = (places // spacing).astype(np.int64) @ [2**31, 1]
    lowest = np.sort(np.unique(squares, return_index=True)[1])
    distances, others = KDTree(places[lowest]).query(
        places[lowest], 64, distance_upper_bound=ISOLATION
    )
    lower = others < np.arange(len(lowest))[:, np.newaxis]
    isolation = np.where(lower, distances, ISOLATION).min(axis=1)
    if dem.sea:
        isolation[dem.sea.mask().ravel()[cells[lowest]]] = 0
    edge = KDTree(places, balanced_tree=False)
    for place in np.argsort(-isolation, kind="stable")[: np.sum(isolation >= 1.5 * spacing)]:
        notch, isolated = lowest[place], isolation[place]
        sides, floor = (
            heights[edge.query_ball_point(places[notch], radius)] - heights[notch]
            for radius in (SIDES, min(isolated, REACH))
        )
        width = max(np.count_nonzero(floor < 2) * max(sizes), 50)
        yield Notch(cells[notch], sides.clip(0).mean() + 0.1, isolated, width)


def _gradient(path: Array, channels: Channels) -> float:
    metres = np.hypot(*np.diff(channels.offsets_along(path), axis=0).T).cumsum()
    last = min(int(np.searchsorted(metres, REACH)), len(metres) - 1)
    levels = channels.filled.ravel()[path[: last + 2]]
    return float((levels[0] - levels.min() + GENTLEST * REACH) / metres[last])
