"""The water's level all along the rivers, from its level at some points on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from overbank.api import Array, Note, Table
from overbank.api.grid import Grid
from overbank.api.tiles import Layer
from overbank_flood.inundation.readings import listed
from overbank_flood.inundation.river_network import COMPARABLE, RiverNetwork

# A point is compared with this many around it, itself included, if its river has nearly so many.
NEIGHBOURS = 5
# It is an outlier if it is off by this many times their spread, and by this many metres.
SPREADS, TOLERANCE = 4, 1.0


class Profile(NamedTuple):
    """Each field has a value for each cell of the rivers that have a level."""

    cells: Array
    levels: Array
    beds: Array
    is_between: Array
    """Whether there are points both upstream and downstream."""
    metres: Array
    """The length of river that the cell stands for."""
    sizes: Array
    """The upstream area at the largest point on the cell's river."""

    def of_large_rivers(self) -> "Profile":
        large = self.sizes >= self.sizes.max() / COMPARABLE
        return Profile(*(field[large] for field in self))


def along_rivers(
    network: RiverNetwork, points: Table, heights: Layer, sea: Layer | None, grid: Grid, note: Note
) -> Profile:
    """`points` is as `snapping.snap` gives it."""
    points = points.assign(node=network.nodes_at(points["cell"].to_numpy()))
    levels, parts, outliers = np.full(len(network.cells), np.nan), [], []
    for nodes, joins in network.stems(points["node"].to_numpy()):
        cells = network.cells[nodes]
        places = np.array(np.divmod(cells, grid.shape[1]))
        steps = np.hypot(*(np.diff(places, prepend=places[:, :1]) * grid.spacing[:, np.newaxis]))
        along, bed = steps.cumsum(), _bed(heights.take(cells))
        own = points.merge(pd.DataFrame({"node": nodes, "place": np.arange(len(nodes))}))
        own = own.sort_values(["place", "row"], ignore_index=True)
        own = own.assign(along=along[own["place"]], bed=bed[own["place"]])
        if "rise" in own:
            own["level"] = own["bed"] + own["rise"]
        sound = _without_outliers(own)
        outliers += own["row"].drop(sound.index).tolist()
        at, known = _falling(sound, note)
        backwater = levels[joins] if joins >= 0 else np.nan
        meets_sea = sea is not None and bool(sea.take(cells[-1:])[0])
        levels[nodes] = _between_and_beyond(along, bed, at, known, backwater, meets_sea)
        place = np.arange(len(nodes))
        between = (place >= at[0]) & ((place <= at[-1]) | ~np.isnan(backwater))
        sizes = np.full(len(nodes), network.sizes[nodes[at]].max())
        parts.append(Profile(cells, levels[nodes], bed, between, steps, sizes))
    if outliers:
        rows = listed(np.array(outliers))
        note(f"levels: left out {rows}, as far from the levels upstream and downstream.")
    return Profile(*map(np.concatenate, zip(*parts, strict=True)))


def _bed(heights: Array) -> Array:
    """The nearest profile that never rises, which is rid of bridges and pits."""
    known = np.flatnonzero(~np.isnan(heights))
    falling = isotonic_regression(heights[known], increasing=False).x
    return np.asarray(np.interp(np.arange(len(heights)), known, falling))


def _without_outliers(points: Table) -> Table:
    """An outlier is odd both in its height above the bed and in its level. A point above a weir
    is odd only in the first, and one on a step in the bed only in the second."""
    while len(points) >= NEIGHBOURS - 1:
        along, level, bed = points[["along", "level", "bed"]].to_numpy(float).T
        count = min(NEIGHBOURS, len(points))
        firsts = (np.arange(len(points)) - count // 2).clip(0, len(points) - count)
        around = firsts[:, np.newaxis] + np.arange(count)
        stages = (level - bed)[around]
        usual = np.median(stages, axis=1)
        spread = 1.48 * np.median(np.abs(stages - usual[:, np.newaxis]), axis=1)
        # Theil and Sen's line through the neighbours, at the point itself.
        one, other = (around[:, each] for each in np.triu_indices(count, 1))
        slopes = (level[other] - level[one]) / np.maximum(along[other] - along[one], 1)
        falls = np.median(slopes, axis=1)[:, np.newaxis] * (along[around] - along[:, np.newaxis])
        expected = np.median(level[around] - falls, axis=1)
        oddness = np.minimum(np.abs(level - bed - usual), np.abs(level - expected))
        oddness /= np.maximum(SPREADS * spread, TOLERANCE)
        if oddness.max() <= 1:
            break
        points = points.drop(points.index[oddness.argmax()])
    return points


def _falling(points: Table, note: Note) -> tuple[Array, Array]:
    """The places that have points, and the nearest levels at which the water runs one way.

    On a level river the DEM cannot tell which way that is, so the points do.
    """
    places = points.groupby("place").agg(level=("level", "mean"), count=("level", "size"))
    level, count = places.to_numpy(float).T
    is_level = np.ptp(points["bed"]) < TOLERANCE
    fits = [isotonic_regression(level, weights=count, increasing=up).x for up in (False, is_level)]
    best = min(fits, key=lambda fitted: count @ (fitted - level) ** 2)
    if (moved := np.abs(best - level) > TOLERANCE / 2).any():
        rows = listed(points.loc[points["place"].isin(places.index[moved]), "row"].to_numpy())
        note(f"levels: the water would run uphill at {rows}, and is made level there.")
    return places.index.to_numpy(), best


def _between_and_beyond(
    along: Array, bed: Array, at: Array, known: Array, backwater: float, meets_sea: bool
) -> Array:
    """The height above the bed changes evenly between the points, and is kept beyond them.

    Water does not follow steps in the bed that are smaller than its own depth. So the level is
    worked out only where the bed has fallen by that much, and is straight in between.
    """
    stages, last = known - bed[at], len(along) - 1
    fall = max(float(np.median(stages)), TOLERANCE)
    bounds = np.unique([0, *at, last])
    knots = [bounds]
    for top, bottom in zip(bed[bounds[:-1]], bed[bounds[1:]], strict=True):
        steps = np.linspace(top, bottom, int(np.ceil((top - bottom) / fall)) + 1)[1:-1]
        knots.append(np.searchsorted(-bed, -steps))
    places = np.unique(np.concatenate(knots))
    levels = bed[places] + np.interp(along[places], along[at], stages)
    # What a larger river adds to a tributary's depth does not go on up the tributary.
    own_stage = known[0] - np.fmax(bed[at[0]], backwater)
    levels = np.where(places < at[0], np.maximum(bed[places] + own_stage, known[0]), levels)
    if meets_sea and at[-1] < last:
        levels[-1] = bed[-1]
    # A level lies between those of the points on either side, even over a reservoir.
    after = np.searchsorted(at, places)
    inner = (after > 0) & (after < len(at))
    sides = np.sort([known[after[inner] - 1], known[after[inner]]], axis=0)
    levels[inner] = levels[inner].clip(*sides)
    levels = np.interp(along, along[places], levels)
    return np.append(levels[: at[-1] + 1], np.fmax(levels[at[-1] + 1 :], backwater))
