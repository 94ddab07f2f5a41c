"""A flood's shore: each wet cell beside a dry one, and what the pair says of the water's level."""

from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import NamedTuple, Self

import numpy as np

from overbank.api import Array
from overbank.api.reductions import reduce_windows
from overbank.api.tiles import Layer, Window, grown, within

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

        def in_window(window: Window) -> list[list[Array]]:
            shore = _Pairs.of(outline, heights, window).shore
            # Fibonacci hashing, so that the choice does not depend on the tiles.
            kept = shore.cells.astype(np.uint32) * np.uint32(2654435769) <= share
            return [[field[kept] for field in shore]]

        parts = reduce_windows(in_window, add, outline)
        fields = [np.concatenate(each) for each in zip(*parts, strict=True)]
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
        def in_window(window: Window) -> Array:
            rise = _Pairs.of(outline, heights, window).rise
            cells = np.count_nonzero(outline[window] == WET)
            return np.array([cells, len(rise), rise.sum(dtype=int)])

        return cls(*map(int, reduce_windows(in_window, add, outline)))


@dataclass(frozen=True)
class _Pairs:
    """Those whose wet cell is in one tile. The arrays are of the tile and its surroundings."""

    codes: Array
    ground: Array
    cells: Array
    """Each wet cell's flat index on the whole grid."""
    places: Array
    """Its row and column here, and the steps south and east to its dry cell, as four rows."""

    @classmethod
    def of(cls, outline: Layer, heights: Layer, tile: Window) -> Self:
        wider = grown(tile, BEYOND, outline.shape)
        codes, (down, across) = outline[wider], within(tile, wider)
        flat, width, parts = codes.ravel(), codes.shape[1], []
        for south, east in ((0, 1), (1, 0)):
            step = south * width + east
            firsts = np.flatnonzero(flat[:-step] ^ flat[step:] == WET ^ DRY)
            firsts = firsts[firsts % width + east < width]
            way = np.where(flat[firsts] == WET, 1, -1)
            rows, columns = np.divmod(firsts + step * (way < 0), width)
            parts.append(np.array([rows, columns, south * way, east * way]))
        rows, columns, *_ = pairs = np.hstack(parts)
        own = (rows >= down.start) & (rows < down.stop)
        own &= (columns >= across.start) & (columns < across.stop)
        cells = (rows + wider[0].start) * outline.shape[1] + columns + wider[1].start
        return cls(codes, heights[wider], cells[own], pairs.compress(own, axis=1))

    def at(self, values: Array, ahead: int, aside: int = 0) -> Array:
        rows, columns, south, east = self.places
        places = rows + ahead * south + aside * east, columns + ahead * east + aside * south
        return np.asarray(values.take(np.ravel_multi_index(places, values.shape, "clip")))

    @cached_property
    def banks(self) -> tuple[Array, Array, Array]:
        """The heights of the two cells, and the slope over four cells in the same line."""
        inner, wet, dry, outer = (self.at(self.ground, ahead) for ahead in (-INSIDE, 0, 1, 2))
        # Heights in whole feet or metres are often equal in two cells, and seldom in four.
        return wet, dry, np.nan_to_num(outer - inner) / 3

    @property
    def rise(self) -> Array:
        wet, dry, wide = self.banks
        return np.asarray(np.sign(dry - wet + wide), np.int8)

    @property
    def shore(self) -> Shore:
        (wet, dry, wide), ground = self.banks, self.ground
        along = sum(self.at(ground, ahead, 1) - self.at(ground, ahead, -1) for ahead in (0, 1))
        steepness = np.hypot(np.maximum(np.abs(dry - wet), np.abs(wide)), np.nan_to_num(along) / 4)
        second, third = (self.at(self.codes, ahead) == WET for ahead in (2, BEYOND))
        solidity = np.where(second, SPECKLE[0], 1) * np.where(third, SPECKLE[1], 1)
        return Shore(self.cells, wet, dry, steepness, self.rise, solidity)
