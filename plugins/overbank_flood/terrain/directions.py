"""D8 flow directions on a filled surface, with flats drained as in Barnes et al. (2014).

Water crosses a flat towards its low edge and away from its high edge. Two flat cells that touch
are always level with each other, so one search from all edges at once serves every flat.
"""

import numpy as np

from overbank.api import Array
from overbank_flood.compute import at, framed, in_parallel, inline, kernel, strips
from overbank_flood.terrain.neighbours import EASTWARD, FLAT, NO_DATA, OUTLET, SOUTHWARD, offsets

# Neighbours' steps from an edge differ by at most one, so a byte need hold only the step modulo 4.
OFF_FLAT, REACHED, UNREACHED = 0, 4, 8
ON_EDGE = REACHED + 1


def steepest_descent(filled: Array, lengths: Array) -> Array:
    """A cell with no lower neighbour is an outlet if it borders the outside, and else flat."""
    directions = np.empty(filled.shape, np.uint8)
    in_parallel(
        lambda rows: _descend(framed(filled, rows), lengths[rows], directions[rows]),
        strips(filled.shape),
    )
    return directions


def drain_flats(filled: Array, directions: Array) -> None:
    parts = strips(filled.shape)
    parts = [rows for rows in parts if (directions[rows] == FLAT).any()]
    from_low, from_high = np.zeros((2, *filled.shape), np.uint8)

    def edges(rows: slice) -> tuple[Array, Array]:
        frames = framed(filled, rows), framed(directions, rows, NO_DATA)
        _mark_edges(*frames, from_low[rows], from_high[rows])
        first = rows.start * filled.shape[1]
        low, high = (
            np.flatnonzero(steps[rows] == ON_EDGE) + first for steps in (from_low, from_high)
        )
        return low.astype(np.uint32), high.astype(np.uint32)

    def spread(search: tuple[Array, tuple[Array, ...]]) -> None:
        steps, starts = search
        buffers = np.empty((2, steps.size + 1), np.uint32)
        _spread(steps.ravel(), np.concatenate(starts), offsets(steps.shape[1]), *buffers)

    def choose(rows: slice) -> None:
        low, high = (framed(steps, rows, OFF_FLAT) for steps in (from_low, from_high))
        _cross_flats(framed(filled, rows), low, high, directions[rows])

    if parts:
        starts = zip(*in_parallel(edges, parts), strict=True)
        in_parallel(spread, zip((from_low, from_high), starts, strict=True))
        in_parallel(choose, parts)


@kernel
def _descend(frame: Array, lengths: Array, directions: Array) -> None:
    for row in range(directions.shape[0]):
        per_metre = np.float32(1) / lengths[row, :8]
        for column in range(directions.shape[1]):
            centre = total = frame[row + 1, column + 1]
            steepest, direction = np.float32(0), np.int32(FLAT)
            for way in range(8):
                height = frame[at(row + 1 + SOUTHWARD[way]), at(column + 1 + EASTWARD[way])]
                total += height
                slope = (centre - height) * per_metre[way]
                direction = np.int32(way) if slope > steepest else direction
                steepest = slope if slope > steepest else steepest
            if (direction == FLAT) & np.isnan(total):
                direction = np.int32(NO_DATA if np.isnan(centre) else OUTLET)
            directions[row, column] = direction


@kernel
def _mark_edges(frame: Array, directions: Array, from_low: Array, from_high: Array) -> None:
    for row in range(from_low.shape[0]):
        for column in range(from_low.shape[1]):
            centre = frame[row + 1, column + 1]
            low_edge = high_edge = False
            for way in range(8):
                place = at(row + 1 + SOUTHWARD[way]), at(column + 1 + EASTWARD[way])
                low_edge |= (frame[place] == centre) & (directions[place] != FLAT)
                high_edge |= frame[place] > centre
            flat = directions[row + 1, column + 1] == FLAT
            from_low[row, column] = flat * (ON_EDGE if low_edge else UNREACHED)
            from_high[row, column] = flat * (ON_EDGE if high_edge else UNREACHED)


@kernel
def _spread(steps: Array, starts: Array, moves: Array, front: Array, next_front: Array) -> None:
    """Breadth-first search. No flat cell is on the grid's edge, so no move leaves the grid."""
    size, step = len(starts), 1
    front[:size] = starts
    while size:
        found, step = 0, step + 1
        for cell in front[:size]:
            for way in range(8):
                neighbour = at(cell + moves[way])
                if steps[neighbour] == UNREACHED:
                    steps[neighbour] = REACHED + step % 4
                    next_front[at(found)] = neighbour
                    found += 1
        front, next_front, size = next_front, front, found


@inline
def _rise(own: int, other: int) -> np.int32:
    """How many more steps from the edge a neighbour is: -1, 0 or 1."""
    return np.int32(np.int32(np.int32(other) - np.int32(own) + 1 & 3) - 1)


@kernel
def _cross_flats(frame: Array, from_low: Array, from_high: Array, directions: Array) -> None:
    """Point each flat cell at its level neighbour of lowest rank. A way out ranks lowest."""
    for row in range(directions.shape[0]):
        for column in range(directions.shape[1]):
            centre = frame[row + 1, column + 1]
            low, high = from_low[row + 1, column + 1], from_high[row + 1, column + 1]
            best, direction = np.int32(100), np.int32(FLAT)
            for way in range(8):
                place = at(row + 1 + SOUTHWARD[way]), at(column + 1 + EASTWARD[way])
                rank = np.int32(2 * _rise(low, from_low[place]) - _rise(high, from_high[place]))
                rank = np.int32(-100) if from_low[place] == OFF_FLAT else rank
                better = (frame[place] == centre) & (rank < best)
                direction = np.int32(way) if better else direction
                best = rank if better else best
            known = directions[row, column]
            directions[row, column] = np.uint8(direction) if known == FLAT else known
