"""Flow as eight shares for each cell, one for each neighbour.

pysheds takes a grid's units for metres, and shares D-infinity's flow as if cells were square. So
it gets a band of rows at a time, with their true size, and we share out its angles ourselves.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from affine import Affine
from pysheds.grid import Grid
from pysheds.sview import MultiRaster, Raster, ViewFinder

from overbank.api import Array, Site, require_memory

# pysheds' order: clockwise from north.
MOVES = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
ESRI_CODES = np.array([64, 128, 1, 2, 4, 8, 16, 32]).reshape(8, 1, 1)

BYTES_PER_CELL = 350
SHAPE_TOLERANCE = 0.001

_lock = threading.Lock()


def flow_shares(site: Site, routing: str) -> Array:
    require_memory("dem", site.grid.shape, BYTES_PER_CELL)
    surface = np.pad(site.factor("routing_surface"), 1, constant_values=np.nan).astype(float)
    widths, heights = site.grid.cell_size
    shares = np.empty((8, *site.grid.shape))
    steps = np.flatnonzero(np.diff(np.round(np.log(widths / heights) / SHAPE_TOLERANCE))) + 1
    for top, bottom in pairwise([0, *steps, len(widths)]):
        size = widths[top:bottom].mean(), heights[top:bottom].mean()
        shares[:, top:bottom] = _band_shares(surface[top : bottom + 2], *size, routing)
    for share, move in zip(shares, MOVES, strict=True):
        share[~(_shifted(surface, move) < _shifted(surface, (0, 0)))] = 0

    # Flats follow Overbank's own directions, and its outlets stay outlets.
    d8, total = site.factor("flow_direction"), shares.sum(axis=0)
    spreads = (total > 0) & (d8 > 0)
    return np.where(spreads, shares / np.where(spreads, total, 1), d8 == ESRI_CODES)


def accumulate(shares: Array, weights: Array) -> Array:
    # pysheds mishandles flow in the outermost cells, so give it a rim that has none.
    fractions = _raster(np.pad(shares, ((0, 0), (1, 1), (1, 1))), routing="mfd")
    padded = _raster(np.pad(weights, 1).astype(float))
    with _pysheds(padded) as grid:
        return np.asarray(grid.accumulation(fractions, weights=padded, routing="mfd"))[1:-1, 1:-1]


def reverse(shares: Array) -> Array:
    """The same links with the same weights, running uphill."""
    padded = np.pad(shares, ((0, 0), (1, 1), (1, 1)))
    return np.array([_shifted(padded[(way + 4) % 8], move) for way, move in enumerate(MOVES)])


def _band_shares(surface: Array, width: float, height: float, routing: str) -> Array:
    if np.isnan(surface).all():
        return np.zeros(1)
    dem = _raster(surface.copy(), Affine.scale(width, -height))
    no_flow = np.float64(np.nan if routing == "dinf" else 0)
    with _pysheds(dem) as grid:
        found = np.asarray(grid.flowdir(dem, routing=routing, nodata_out=no_flow))
    if routing == "mfd":
        return found[:, 1:-1, 1:-1]
    bearings = np.where(found >= 0, (np.pi / 2 - found) % (2 * np.pi), np.nan)[1:-1, 1:-1]
    ways = [np.arctan2(east * width, -south * height) % (2 * np.pi) for south, east in MOVES]
    shares = [np.interp(bearings, ways, way, period=2 * np.pi) for way in np.eye(8)]
    return np.nan_to_num(shares)


def _shifted(padded: Array, move: tuple[int, int]) -> Array:
    (south, east), (rows, columns) = move, padded.shape
    return padded[1 + south : rows - 1 + south, 1 + east : columns - 1 + east]


def _raster(values: Array, affine: Affine | None = None, **metadata: str) -> Any:
    view = ViewFinder(affine or Affine.scale(1, -1), values.shape, nodata=np.float64(np.nan))
    return (MultiRaster if values.ndim == 3 else Raster)(values, view, metadata)


@contextmanager
def _pysheds(like: Any) -> Iterator[Any]:
    """One call at a time, on one thread: its parallel loops race when they count inflows."""
    with _lock:
        threads = numba.get_num_threads()
        numba.set_num_threads(1)
        try:
            yield Grid(like.viewfinder)
        finally:
            numba.set_num_threads(threads)
