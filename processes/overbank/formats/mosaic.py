"""Joining a raster's tiles."""

from collections.abc import Sequence

import numpy as np
from affine import Affine

from overbank.api.grid import Grid
from overbank.api.memory import require_memory
from overbank.api.types import Raster
from overbank.formats.raster_values import WORKING_BYTES_PER_CELL
from overbank.formats.source import FormatError


def join(name: str, tiles: Sequence[Raster]) -> Raster:
    """One raster from tiles of one grid. Where they overlap, the first with data wins."""
    if len(tiles) == 1:
        return tiles[0]
    if len({tile.attrs.get("units") or "" for tile in tiles}) > 1:
        raise FormatError("its tiles state different units")
    grids = [Grid.of(tile) for tile in tiles]
    starts = np.array([_offset(grid, grids[0]) for grid in grids])
    ends = starts + [grid.shape for grid in grids]
    origin = starts.min(axis=0)
    rows, columns = map(int, ends.max(axis=0) - origin)
    require_memory(name, (rows, columns), WORKING_BYTES_PER_CELL)

    values = np.full((rows, columns), np.nan, np.float32)
    for tile, start, end in zip(tiles, starts - origin, ends - origin, strict=True):
        place = values[start[0] : end[0], start[1] : end[1]]
        np.copyto(place, tile.to_numpy(), where=np.isnan(place))
    transform = grids[0].transform @ Affine.translation(origin[1], origin[0])
    joined = Grid(grids[0].crs, transform, (rows, columns)).raster(values)
    joined.attrs = tiles[0].attrs
    return joined


def _offset(tile: Grid, first: Grid) -> tuple[int, int]:
    """The row and column of a tile's first cell, counted from the first tile's."""
    corners = np.array([[0, 0], tile.shape]).T
    found = np.array(first.positions(*tile.centres(*corners)))
    offset = np.rint(found[:, :1])
    if tile.crs != first.crs or not np.allclose(found, corners + offset, rtol=0, atol=0.05):
        raise FormatError(
            "its tiles differ in CRS, cell size or alignment; warp them to one grid first"
        )
    return int(offset[0, 0]), int(offset[1, 0])
