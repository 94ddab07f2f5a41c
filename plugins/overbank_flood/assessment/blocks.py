"""Generalising a map of classes to square blocks of cells, so that its polygons are fewer."""

from dataclasses import replace
from functools import reduce
from math import ceil, sqrt

import numpy as np
from affine import Affine

from overbank.api import Array
from overbank.api.grid import NO_CODE, Grid
from overbank.api.tiles import (
    Window,
    from_windows,
    grown,
    is_tiled,
    map_tiles,
    shape_of,
    split,
    tile_side,
    whole,
)
from overbank_flood.assessment.class_map import ClassMap

MOST_RUNS = 1_000_000
"""The changes of class along rows whose polygons take a few seconds, and about 0.5 GB."""
RUNS_PER_ROW = 100
"""A very large map may have this many for each row of a square of its size."""
THINNING = 1.4
"""The runs of a flood map fall as about this power of the blocks' side."""


def block_side(classes: ClassMap, lowest: int) -> int:
    """The side, in cells, of blocks that leave few enough polygons. It depends on the map alone."""
    codes = classes.down_to(lowest)

    def runs(tile: Window) -> int:
        rows, columns = tile
        part = codes[rows, grown(tile, 1, codes.shape)[1].start : columns.stop]
        return int(np.count_nonzero(part[:, 1:] != part[:, :-1]))

    most = max(MOST_RUNS, RUNS_PER_ROW * sqrt(codes.size))
    return max(ceil((sum(map_tiles(runs, codes)) / most) ** (1 / THINNING)), 1)


def in_blocks(classes: ClassMap, side: int) -> ClassMap:
    """The map in which each block has the highest class of its cells."""
    if side == 1:
        return classes
    codes, (rows, columns) = classes.codes, classes.grid.shape
    shape, step = (ceil(rows / side), ceil(columns / side)), max(tile_side() // side, 1)

    def read(window: Window) -> Array:
        blocks = np.empty(shape_of(window), np.uint8)
        for part in split(blocks.shape, step):
            down, across = (
                slice((outer.start + own.start) * side, min((outer.start + own.stop) * side, size))
                for outer, own, size in zip(window, part, codes.shape, strict=True)
            )
            blocks[part] = _highest(codes[down, across], side)
        return blocks

    grid = Grid(classes.grid.crs, classes.grid.transform @ Affine.scale(side), shape)
    blocks = from_windows(read, shape, np.uint8) if is_tiled(codes) else read(whole(shape))
    return replace(classes, grid=grid, codes=blocks)


def _highest(codes: Array, side: int) -> Array:
    # One more than its code, with no data wrapped round to 0.
    values = np.pad(codes + np.uint8(1), [(0, -size % side) for size in codes.shape])
    values = reduce(np.maximum, (values[row::side] for row in range(side)))
    values = reduce(np.maximum, (values[:, column::side] for column in range(side)))
    return np.asarray(values + np.uint8(NO_CODE))
