"""A flood's shore: each wet cell beside a dry one, and what the pair says of the water's level."""

from typing import Any, NamedTuple, Self

import numpy as np

from overbank.api import Array
from overbank.api.tiles import Layer, Window, grown, map_tiles, within

DRY, WET = 0, 1
"""The codes of an outline. Where it or the DEM has no data, it is `NO_CODE`."""

# A shore is read along a line of cells, from this many inside the water to this many beyond it.
INSIDE, BEYOND = 1, 3
# What a pair counts for if the water comes back in the second cell, or the third, as in speckle.
SPECKLE = 0.1, 0.3
# A bank that is higher than this is a cliff or a wall, and the water is nearer its foot, in metres.
HIGHEST_BANK = 4.0
MOST_PAIRS = 2_000_000


class Shore(NamedTuple):
    """Each field has a value for each pair of cells."""

    cells: Array
    """The wet cell's flat index."""
    wet: Array
    dry: Array
    """The heights of the two cells."""
    steepness: Array
    """How much the ground changes from cell to cell there, in any direction, in metres."""
    rise: Array
    """1 if the ground rises away from the water, -1 if it falls, and 0 if it is level."""
    solidity: Array

    @classmethod
    def of(cls, outline: Layer, heights: Layer, pairs: int) -> Self:
        """An even share of the shore is kept, if it has more `pairs` than `MOST_PAIRS`."""
        share = np.uint32(min(MOST_PAIRS / max(pairs, 1), 1) * (2**32 - 1))

        def in_tile(tile: Window) -> list[Array]:
            shore = _in_tile(outline, heights, tile)
            # Fibonacci hashing, so that the choice does not depend on the tiles.
            kept = shore.cells.astype(np.uint32) * np.uint32(2654435769) <= share
            return [field[kept] for field in shore]

        fields = [np.concatenate(each) for each in zip(*map_tiles(in_tile, outline), strict=True)]
        order = np.argsort(fields[0], kind="stable")
        return cls(*(field[order] for field in fields))

    @property
    def levels(self) -> Array:
        """The likeliest level by each pair alone: halfway up the bank."""
        return np.asarray(self.wet + np.minimum(self.dry - self.wet, HIGHEST_BANK) / 2, float)


class Extent(NamedTuple):
    cells: int
    pairs: int
    banks: int
    """The pairs that rise less those that fall. Holes and cut edges have as many of each."""

    @classmethod
    def of(cls, outline: Layer, heights: Layer) -> Self:
        def in_tile(tile: Window) -> list[Any]:
            rise = _in_tile(outline, heights, tile).rise
            return [np.count_nonzero(outline[tile] == WET), len(rise), rise.sum(dtype=int)]

        return cls(*map(int, np.sum(map_tiles(in_tile, outline), axis=0)))


def _in_tile(outline: Layer, heights: Layer, tile: Window) -> Shore:
    wider = grown(tile, BEYOND, outline.shape)
    codes, ground = outline[wider], heights[wider]
    (down, across), width = within(tile, wider), codes.shape[1]
    flat, parts = codes.ravel(), []
    for south, east in ((0, 1), (1, 0)):
        step = south * width + east
        firsts = np.flatnonzero(flat[:-step] ^ flat[step:] == WET ^ DRY)
        firsts = firsts[firsts % width + east < width]
        way = np.where(flat[firsts] == WET, 1, -1)
        rows, columns = np.divmod(firsts + step * (way < 0), width)
        parts.append(np.array([rows, columns, south * way, east * way]))
    pairs = np.hstack(parts)
    own = (pairs[0] >= down.start) & (pairs[0] < down.stop)
    rows, columns, south, east = pairs[
        :, own & (pairs[1] >= across.start) & (pairs[1] < across.stop)
    ]

    def at(values: Array, ahead: int, aside: int = 0) -> Array:
        places = rows + ahead * south + aside * east, columns + ahead * east + aside * south
        return np.asarray(values.take(np.ravel_multi_index(places, codes.shape, "clip")))

    wet, dry = at(ground, 0), at(ground, 1)
    # Heights in whole feet or metres are often equal in two cells, and seldom in four.
    wide = np.nan_to_num(at(ground, 2) - at(ground, -INSIDE)) / 3
    along = np.nan_to_num(sum(at(ground, ahead, 1) - at(ground, ahead, -1) for ahead in (0, 1))) / 4
    second, third = (at(codes, ahead) == WET for ahead in (2, BEYOND))
    return Shore(
        (rows + wider[0].start) * outline.shape[1] + columns + wider[1].start,
        wet,
        dry,
        np.hypot(np.maximum(np.abs(dry - wet), np.abs(wide)), along),
        np.sign(dry - wet + wide).astype(np.int8),
        np.where(second, SPECKLE[0], 1) * np.where(third, SPECKLE[1], 1),
    )
