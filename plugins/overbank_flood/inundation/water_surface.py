"""A smooth water surface through the heights of a flood's shore.

The shore of a mapped flood is mostly near the water's level, and in places metres from it: at a
hole, a cut edge, or a steep bank that the outline misses by a cell. So the surface is stiff, and is
fitted several times, each time with less weight on the shore that lies far from it. It gives way
only where the water falls by much more than the shore scatters, as down a steep river.

Every length is a share of the flood's width, and every height a share of that scatter.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import dijkstra

from overbank.api import Array
from overbank_flood.inundation.mesh import Mesh, solver
from overbank_flood.inundation.shore import Extent, Shore

BLOCKS_ACROSS = 3
MOST_NODES, LARGEST_BLOCK = 60_000, 512
FITS = 4

# The surface resists being stretched and being bent. Each resistance is halved where the water
# falls by this share of the scatter in a block.
TENSION, TENSION_YIELDS = 6, 0.1
RIGIDITY, RIGIDITY_YIELDS = 60, 0.05
# The share of its rigidity that is left at the edge of the data, where water comes and goes.
OPEN_RIGIDITY = 0.01

# A pair's weight is halved at this many times the scatter. Water is missed more often than it is
# imagined, so a low shore is doubted sooner than a high one.
TOO_LOW, TOO_HIGH = 2.0, 2.5
LEAST_SCATTER, LEAST_AGREEMENT = 0.02, 0.03
# Any level between a pair's two heights fits it. So its own moves this far towards the surface.
SLACK = 0.7

# Water is near enough to a sound shore within this many metres, if that shore is long enough to
# go round a circle that reaches it, and has this many pairs.
FARTHEST, FEWEST_PAIRS = 1000, 10
# A level is not fixed if most of the shore within this many links misses it by this many metres.
NEARBY, MISFIT = 3, 1.5
# A shore confirms a level if it is within this many metres of it, and a cell's error would move it
# by no more. A level is firm if this share of the shore within this many links does so.
CONFIRMS, CONFIRMING_SHARE, AROUND = 1.0, 0.02, 8
# But deep water cannot slope by this much, for by Manning's law it would outrun its own waves.
STEEPEST = 0.005
# A level is also firm if this share of the shore fits it, however steep either is.
FITTING_SHARE = 0.9


class WaterSurface(NamedTuple):
    """Each field has a value for each node of a mesh."""

    levels: Array
    """NaN in a flood that has no shore."""
    gradients: Array
    is_reliable: Array
    is_firm: Array
    """Whether the shore would show it if the level were metres too high."""


def block_side(extent: Extent, across: int = BLOCKS_ACROSS) -> int:
    """A share of the flood's mean width in cells, unless the mesh would then be too large."""
    width = 2 * extent.cells / max(extent.banks, extent.pairs / 5, 1)
    least = max(np.sqrt(2 * extent.cells / MOST_NODES), extent.banks / MOST_NODES)
    return int(np.clip(round(max(width / across, least)), 2, LARGEST_BLOCK))


def fit(mesh: Mesh, shore: Shore, cell_size: float) -> WaterSurface:
    nodes = mesh.nodes_at(shore.cells)
    floods, middles, prior = mesh.floods[nodes], shore.levels, _weights(shore, nodes, mesh)
    lowest, highest = np.minimum(shore.wet, middles), np.maximum(shore.dry, middles)
    conductance = mesh.contacts / mesh.lengths
    curvature = mesh.laplacian(conductance)
    rigidity = RIGIDITY * mesh.block**3 / np.maximum(mesh.areas, mesh.block)
    rigidity *= np.where(mesh.is_open, OPEN_RIGIDITY, 1)
    tension = TENSION * mesh.block * conductance
    has_shore = np.isin(mesh.floods, floods)

    targets, trust, falls = middles, np.ones(len(nodes)), np.zeros(len(conductance))
    levels = np.zeros(mesh.size)
    for _ in range(FITS):
        falls_around = mesh.around(mesh.contacts * falls**2) / (mesh.around(mesh.contacts) + 1e-9)
        bending = diags_array(rigidity / (1 + falls_around / RIGIDITY_YIELDS**2), format="csr")
        springs, weights = tension / (1 + (falls / TENSION_YIELDS) ** 2), prior * trust
        held = np.bincount(nodes, weights, mesh.size) + ~has_shore
        stretching = mesh.laplacian(springs, held)
        # The water goes on beyond the data, and pulls back there as hard as the surface pulls.
        pulls = mesh.is_open * (stretching @ levels - held * levels)
        solve = solver(stretching + curvature @ bending @ curvature)
        levels = solve(pulls + np.bincount(nodes, weights * targets, mesh.size))

        targets = middles + SLACK * (levels[nodes].clip(lowest, highest) - middles)
        misses = targets - levels[nodes]
        scatter = max(1.48 * _median(np.abs(misses), prior), LEAST_SCATTER)
        trust = 1 / (1 + (misses / scatter / np.where(misses < 0, TOO_LOW, TOO_HIGH)) ** 2)
        falls = mesh.across(levels) / mesh.lengths * mesh.block / scatter

    # Far from any shore, a trend must not run on beyond all that the flood's shore shows.
    low, high = np.full((2, mesh.floods.max() + 1), np.nan)
    np.fmin.at(low, floods, lowest.astype(float))
    np.fmax.at(high, floods, highest.astype(float))
    sound = nodes[(trust > 0.5) & (shore.rise > 0) & (shore.solidity == 1)]
    levels = levels.clip(low[mesh.floods], high[mesh.floods])
    gradients = mesh.gradients(levels)
    misses = np.abs(levels[nodes] - (shore.wet + shore.dry) / 2)
    beyond = misses - np.abs(shore.dry - shore.wet) / 2
    # A shore follows no level where an outline climbs a valley's side.
    votes = np.bincount(nodes, shore.solidity * np.where(beyond > MISFIT, 1, -1), mesh.size)
    is_reliable = _near_shore(mesh, sound, cell_size) & (mesh.gathered(votes, NEARBY) <= 0)
    confirms = np.maximum(misses, shore.steepness) < CONFIRMS
    is_confirmed = _has_share(mesh, shore, nodes, confirms, CONFIRMING_SHARE)
    is_confirmed &= np.hypot(*gradients) / cell_size < STEEPEST
    is_firm = is_confirmed | _has_share(mesh, shore, nodes, beyond < CONFIRMS / 2, FITTING_SHARE)
    return WaterSurface(levels, gradients, is_reliable, is_firm)


def _weights(shore: Shore, nodes: Array, mesh: Mesh) -> Array:
    """A gentle bank fixes the level best. The ground rises all along a true shore, but round a
    hole or along a cut it falls as often."""
    weights = shore.solidity / (shore.steepness + shore.steepness.mean(dtype=float) + 1e-3)
    agreement = np.bincount(nodes, weights * shore.rise)[nodes] / np.bincount(nodes, weights)[nodes]
    weights *= np.where(shore.dry < shore.wet, 0.5, 1)
    # A large flood with no better shore, such as one bank of a river, must go by what rises in it.
    best, floods = np.full(mesh.size, LEAST_AGREEMENT), mesh.floods[nodes]
    np.maximum.at(best, floods, agreement)
    is_large = np.bincount(mesh.floods, mesh.areas) > mesh.areas.sum() / 10
    is_bank = is_large[floods] & (best[floods] < 0.5) & (shore.rise > 0)
    agreement = np.where(is_bank, 1, agreement.clip(LEAST_AGREEMENT))
    return np.asarray(weights / np.average(weights, weights=weights) * agreement**2)


def _median(values: Array, weights: Array) -> float:
    step = len(values) // 5000 + 1
    return float(np.quantile(values[::step], 0.5, weights=weights[::step], method="inverted_cdf"))


def _near_shore(mesh: Mesh, sound: Array, cell_size: float) -> Array:
    """Which nodes are near enough, through the water, to the sound pairs in these nodes."""
    pairs = np.bincount(mesh.floods[sound], minlength=mesh.floods.max() + 1)[mesh.floods]
    distances = dijkstra(mesh.graph(mesh.lengths), False, np.unique(sound), min_only=True)
    reach = np.minimum(pairs / (2 * np.pi), FARTHEST / cell_size)
    return np.asarray((pairs >= FEWEST_PAIRS) & (distances <= reach))


def _has_share(mesh: Mesh, shore: Shore, nodes: Array, passes: Array, share: float) -> Array:
    """Whether this share of the rising shore around each node `passes` some test. A node that is
    far from all of it goes by the nearest."""
    weights = shore.solidity * (shore.rise > 0)
    votes = mesh.gathered(np.bincount(nodes, weights * (passes - share), mesh.size), AROUND)
    if not votes.all():
        graph, judged = mesh.graph(mesh.lengths), np.flatnonzero(votes)
        nearest = dijkstra(graph, False, judged, return_predecessors=True, min_only=True)[2]
        votes = np.where(nearest >= 0, votes[nearest.clip(0)], 0)
    return np.asarray(votes > 0)
