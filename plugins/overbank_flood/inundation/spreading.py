"""Spreading the rivers' levels over the land, as far as their water can reach."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from overbank.api import Array, InputError
from overbank.api.tiles import Layer, full_like, persist, updated
from overbank_flood.inundation.mesh import NO_NODE, Mesh, outline_of, solver
from overbank_flood.inundation.profiles import Profile
from overbank_flood.inundation.shore import Extent
from overbank_flood.inundation.water_surface import block_side
from overbank_flood.terrain.distance_transform import DistanceTransform
from overbank_flood.terrain.drainage import D8Drainage

# The side of the blocks in which connections are traced. It changes no result.
BLOCK = 128
# The rivers' levels are exact, so the surface between them can be finer than a shore's.
BLOCKS_ACROSS = 6
# A node on a river is held to its level this many times as firmly as to its neighbours'.
FIRMLY = 1e4
# Low land that the water cannot reach is noted if it is over this share of all the low land.
CUT_OFF = 0.01


def from_stage(drainage: D8Drainage, rivers: Layer, stage: float) -> Layer:
    """The level over the flooded land, if every river rises by `stage`."""
    levels = np.where(rivers, drainage.conditioned + np.float32(stage), np.float32(np.nan))
    own, nearest = _carried(drainage, rivers, levels, drainage.conditioned - np.float32(stage))
    return _connected(_or_else(own, nearest), drainage, rivers)


def from_profile(drainage: D8Drainage, profile: Profile, channels: Layer) -> tuple[Layer, Layer]:
    """The level over the flooded land, and 1 where it comes from between two points, else 0.

    The water backs up the `channels` even through an embankment, as they must have a culvert.
    """
    levels, between = _surface(drainage, profile)
    # A ditch that has a mark of its own must not hold down the flood of the river beside it.
    if len((large := profile.of_large_rivers()).cells) < len(profile.cells):
        others, others_between = _surface(drainage, large)
        between = np.where(np.isnan(levels) | (others > levels), others_between, between)
        levels = persist(np.fmax(levels, others))
    flooded = _connected(levels, drainage, updated(channels, profile.cells, True))
    return flooded, between + 0 * flooded


def _surface(drainage: D8Drainage, profile: Profile) -> tuple[Layer, Layer]:
    """The same, but with no regard yet to whether the water can reach the land."""
    heights = drainage.dem.heights
    blank = full_like(heights, np.nan)
    on_rivers = updated(blank, profile.cells, profile.levels)
    floors = updated(blank, profile.cells, 2 * profile.beds - profile.levels)
    own, nearest = _carried(drainage, ~np.isnan(on_rivers), on_rivers, floors)
    outline = outline_of(_under(np.fmax(own, nearest), drainage), heights)
    if not (extent := Extent.of(outline, heights)).cells:
        raise InputError("levels", "they are no higher than the rivers in the DEM")
    mesh = Mesh.of(outline, block_side(extent, BLOCKS_ACROSS), corners=False)
    levels, gradients, between = _through_the_water(mesh, profile)
    return _or_else(mesh.paint(levels, gradients), own), np.fmax(mesh.paint(between), 0)


def _carried(
    drainage: D8Drainage, rivers: Layer, levels: Layer, floors: Layer
) -> tuple[Layer, Layer]:
    """Each cell's level by the river that it drains to, and by the nearest river.

    Land that drains elsewhere, and to below that river's `floors`, is across a divide. It has none.
    """
    own = persist(drainage.at_first_stream(levels, rivers))
    outlets = drainage.at_first_stream(drainage.conditioned, rivers, or_outlet=True)
    nearest, floor = DistanceTransform.of(rivers, drainage.dem.grid, levels, floors).values
    return own, np.where(np.isnan(own) & (outlets < floor), np.float32(np.nan), nearest)


def _through_the_water(mesh: Mesh, profile: Profile) -> tuple[Array, Array, Array]:
    """The smoothest surface that has the rivers' levels: its level and gradient at each node, and
    whether the nearest river is between points.

    Both first guesses jump, where flow paths part and halfway between two reaches, and the nearest
    river may lie beyond a ridge. This surface passes only through the water that they give.
    """
    wet = mesh.pieces.take(profile.cells) != NO_NODE
    nodes, places = (
        mesh.nodes_at(profile.cells[wet]),
        np.divmod(profile.cells[wet], mesh.pieces.shape[1]),
    )
    counts = np.bincount(nodes, minlength=mesh.size)
    level, between, *middles = (
        np.bincount(nodes, each, mesh.size) / np.maximum(counts, 1)
        for each in (profile.levels[wet], profile.is_between[wet], *places)
    )
    graph, on_rivers = mesh.graph(mesh.lengths), np.flatnonzero(counts)
    _, _, nearest = dijkstra(graph, False, on_rivers, return_predecessors=True, min_only=True)
    reached, nearest = nearest >= 0, nearest.clip(0)
    # At the edge of the data the surface would level out, unless it were held to the river's.
    held = np.where(counts, FIRMLY, mesh.is_open | ~reached)
    solve = solver(mesh.laplacian(mesh.contacts / mesh.lengths, held))
    # A river does not pass through the middle of its nodes, so allow for the slope between them.
    gradients = mesh.gradients(solve(held * level[nearest]))
    level += (gradients * (mesh.centres - middles)).sum(axis=0)
    levels = solve(held * level[nearest])
    return (
        np.where(reached, levels, np.nan),
        mesh.gradients(levels),
        1.0 * (reached & (between[nearest] > 0)),
    )


def _or_else(levels: Layer, others: Layer) -> Layer:
    return persist(np.where(np.isnan(levels), others, levels))


def _under(levels: Layer, drainage: D8Drainage) -> Layer:
    under = levels > drainage.dem.heights
    return under & ~drainage.dem.sea.mask() if drainage.dem.sea else under


def _connected(levels: Layer, drainage: D8Drainage, rivers: Layer) -> Layer:
    """The levels where their water reaches a river, and NaN elsewhere. A levee that is one cell
    thick holds even if it runs diagonally."""
    dem = drainage.dem
    mesh = Mesh.of(outline_of(_under(levels, drainage), dem.heights), BLOCK, corners=False)
    reached = mesh.connected_to(rivers)
    if (cut_off := mesh.areas[~reached].sum()) > CUT_OFF * mesh.areas.sum():
        dem.note(
            f"{cut_off * dem.grid.cell_area.mean():.2g} km² lie below the water's level, but "
            "behind higher ground, and are dry. They would flood through a culvert or a breach. If "
            "a stream passes under an embankment there, give it in water."
        )
    return persist(levels + mesh.paint(np.where(reached, 0, np.nan)))
