"""Burning shapes into a grid, at a cost for each block that depends only on what reaches it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import shapely
from rasterio import features

from overbank.core.blocks import BLOCK, by_blocks
from overbank.core.grid import Grid
from overbank.core.tiles.tiled_array import Layer
from overbank.core.tiles.windows import Window, shape_of, whole
from overbank.core.types import Array

# A shape with more points than this is cut along the edges of the blocks.
MOST_POINTS = 256


def rasterize(
    shapes: Array,
    values: Array,
    grid: Grid,
    fill: float = 0,
    *,
    all_touched: bool = False,
    like: Layer | None = None,
) -> Layer:
    """Give each cell the value of the last shape that holds its centre, or else `fill`.

    The shapes must be valid, and in the grid's CRS. With `all_touched`, a shape has every cell that
    it touches. The result is tiled if `like` is.
    """
    pieces, owners = _cut_up(shapes, grid)
    tree = shapely.STRtree(pieces)

    def burn(block: Window) -> Array | float:
        part = grid.part(*block)
        near = np.sort(tree.query(shapely.box(*part.bounds)))
        if not len(near):
            return fill
        cells = np.full(part.shape, fill, values.dtype)
        pairs = zip(_as_geojson(tree.geometries[near]), values[owners[near]], strict=True)
        features.rasterize(pairs, out=cells, transform=part.transform, all_touched=all_touched)
        return cells

    return by_blocks(burn, grid.shape, values.dtype, like)


def single_parts(shapes: Array) -> tuple[Array, Array]:
    """Return the points, lines and polygons in some shapes, and the shape that each is from."""
    owners = np.arange(len(shapes))
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes, within = shapely.get_parts(shapes, return_index=True)
        owners = owners[within]
    real = shapely.get_num_coordinates(shapes) > 0
    return shapes[real], owners[real]


def _as_geojson(shapes: Array) -> list[Any]:
    """Polygons as GeoJSON. Rasterio would convert them a point at a time, which is far slower."""
    rings, owners = shapely.get_rings(shapes, return_index=True)
    points = iter(shapely.get_coordinates(rings).tolist())
    outlines: defaultdict[int, list[Any]] = defaultdict(list)
    for owner, count in zip(owners.tolist(), shapely.get_num_coordinates(rings), strict=True):
        outlines[owner].append(list(islice(points, count)))
    return [
        {"type": "Polygon", "coordinates": outlines[place]} if place in outlines else shape
        for place, shape in enumerate(shapes)
    ]


def _cut_up(shapes: Array, grid: Grid) -> tuple[Array, Array]:
    """Return pieces that are simple or lie in one block, in order, and the shape of each."""
    found = _pieces(*single_parts(shapes), grid, whole(grid.shape))
    pieces, owners = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(owners, kind="stable")
    return pieces[order], owners[order]


def _pieces(
    shapes: Array, owners: Array, grid: Grid, window: Window
) -> Iterator[tuple[Array, Array]]:
    """Halving the window again and again visits each point only a few times."""
    intricate = shapely.get_num_coordinates(shapes) > MOST_POINTS
    intricate &= max(shape_of(window)) > BLOCK
    yield shapes[~intricate], owners[~intricate]
    if not intricate.any():
        return
    shapes, owners = shapes[intricate], owners[intricate]
    envelopes = shapely.envelope(shapes)
    for half in _halves(window):
        box = shapely.box(*grid.part(*half).bounds)
        near = shapely.intersects(box, envelopes)
        clipped, crossing = shapes[near], ~shapely.covers(box, envelopes[near])
        clipped[crossing] = shapely.intersection(clipped[crossing], box)
        parts, within = single_parts(clipped)
        # Where a polygon only meets the box, it leaves a line or a point.
        kept = shapely.get_dimensions(parts) == shapely.get_dimensions(shapes[near][within])
        yield from _pieces(parts[kept], owners[near][within[kept]], grid, half)


def _halves(window: Window) -> tuple[Window, Window]:
    rows, columns = window
    height, width = shape_of(window)
    first = -(-max(height, width) // (2 * BLOCK)) * BLOCK
    if height > width:
        cut = rows.start + first
        return (slice(rows.start, cut), columns), (slice(cut, rows.stop), columns)
    cut = columns.start + first
    return (rows, slice(columns.start, cut)), (rows, slice(cut, columns.stop))
