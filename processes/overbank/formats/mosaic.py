"""Joining a raster's tiles."""

from collections.abc import Sequence

import numpy as np
import pyproj
from affine import Affine

from overbank.core.align import resample
from overbank.core.errors import FormatError
from overbank.core.grid import Grid
from overbank.core.memory import require_memory
from overbank.core.types import Raster
from overbank.core.units import METRES, height_unit
from overbank.formats.lazy_rasters import WORKING_BYTES_PER_CELL


def join(name: str, tiles: Sequence[Raster]) -> Raster:
    """Join tiles of one grid into a raster. Where they overlap, the first with data is used."""
    if len(tiles) == 1:
        return tiles[0]
    tiles = _in_one_unit(tiles)
    first = min(
        map(Grid.of, tiles), key=lambda grid: round(-grid.transform.a / grid.transform.e, 4)
    )
    tiles = [_with_columns_of(first, name, tile) for tile in tiles]
    grids = [Grid.of(tile) for tile in tiles]
    starts = np.array([_offset(grid, first) for grid in grids])
    ends = starts + [grid.shape for grid in grids]
    origin = starts.min(axis=0)
    rows, columns = map(int, ends.max(axis=0) - origin)
    require_memory(name, (rows, columns), WORKING_BYTES_PER_CELL)

    values = np.full((rows, columns), np.nan, np.float32)
    for tile, start, end in zip(tiles, starts - origin, ends - origin, strict=True):
        place = values[start[0] : end[0], start[1] : end[1]]
        np.copyto(place, tile.to_numpy(), where=np.isnan(place))
    transform = first.transform @ Affine.translation(origin[1], origin[0])
    joined = Grid(first.crs, transform, (rows, columns)).raster(values)
    joined.attrs = tiles[0].attrs
    return joined


def _in_one_unit(tiles: Sequence[Raster]) -> Sequence[Raster]:
    """Convert tiles to metres if their units differ.

    A tile with no unit is taken to be in metres only if the other tiles and the CRS are too.
    """
    units = [height_unit(tile.attrs.get("units", "")) for tile in tiles]
    for key in ("positive", "labels"):
        if len({tile.attrs.get(key) for tile in tiles}) > 1:
            raise FormatError(f"its tiles differ in what their values mean, by the tag {key!r}")
    if len(set(units)) == 1:
        return tiles
    crs = Grid.of(tiles[0]).crs
    metric = crs.is_geographic or crs.units_factor[1] == 1
    if not (set(units) <= set(METRES) or (set(units) == {"", "m"} and metric)):
        stated = ", ".join(sorted(unit or "none" for unit in set(units)))
        raise FormatError(f"its tiles state different units ({stated}); tag each with its own")
    scales = (np.float32(METRES[unit or "m"]) for unit in units)
    return [
        (tile if scale == 1 else tile.copy(data=tile.to_numpy() * scale)).assign_attrs(units="m")
        for tile, scale in zip(tiles, scales, strict=True)
    ]


def _with_columns_of(first: Grid, name: str, tile: Raster) -> Raster:
    """Resample a tile to the column width of the grid `first`.

    Global DEMs such as Copernicus's keep their row height but widen their cells near the poles.
    """
    own = Grid.of(tile)
    widening = own.transform.a / first.transform.a
    if (
        not first.turn
        or widening < 1.001
        or not np.isclose(own.transform.e, first.transform.e, 1e-4, 0)
    ):
        return tile
    west = (own.transform.c - first.transform.c) / first.transform.a
    start, stop = (int(np.ceil(edge - 0.499)) for edge in (west, west + widening * own.shape[1]))
    left = first.transform.c + start * first.transform.a
    transform = Affine(first.transform.a, 0, left, 0, own.transform.e, own.transform.f)
    grid = Grid(own.crs, transform, (own.shape[0], stop - start))
    require_memory(name, grid.shape, WORKING_BYTES_PER_CELL)
    narrowed = grid.raster(resample(name, tile, grid, "continuous"))
    narrowed.attrs = tile.attrs
    return narrowed


def _offset(tile: Grid, first: Grid) -> tuple[int, int]:
    """The row and column of a tile's first cell, counted from the first tile's."""
    x, y = tile.centres((tile.shape[0] - 1) / 2, (tile.shape[1] - 1) / 2)
    start = np.array(first.positions(x, y)) - (np.array(tile.shape) - 1) / 2
    sizes = np.divide([tile.transform.e, tile.transform.a], [first.transform.e, first.transform.a])
    drift = np.abs(start - np.rint(start)) + np.abs(sizes - 1) * tile.shape / 2
    same_crs = pyproj.CRS(tile.crs).equals(first.crs, ignore_axis_order=True)
    if not (same_crs and drift.max() <= 0.05):
        raise FormatError(
            "its tiles differ in CRS, cell size or alignment; warp them to one grid first"
        )
    return round(start[0]), round(start[1])
