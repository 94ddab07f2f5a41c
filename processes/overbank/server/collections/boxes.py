"""Bounding boxes in any CRS, allowing for longitudes that wrap and edges that bend."""

from collections.abc import Sequence

import numpy as np
from rasterio.crs import CRS, epsg_treats_as_latlong, epsg_treats_as_northingeasting
from rasterio.warp import transform_bounds

from overbank.core.grid import Bounds, Grid

DEGREES = CRS.from_user_input("OGC:CRS84")
POINTS_PER_EDGE = 500
TURNS = (0, -360, 360)


def in_axis_order(box: Bounds, crs: CRS) -> Bounds:
    """From west, south, east and north to the CRS's own order, or back."""
    swapped = epsg_treats_as_latlong(crs) or epsg_treats_as_northingeasting(crs)
    return (box[1], box[0], box[3], box[2]) if swapped else box


def unwrapped(box: Bounds, crs: CRS) -> Bounds:
    """If a box crosses the antimeridian, put its east edge beyond 180°."""
    west, south, east, north = box
    return west, south, east + 360 * (crs.is_geographic and east < west), north


def reprojected(box: Bounds, source: CRS, target: CRS) -> Bounds:
    if source != target:
        box = transform_bounds(source, target, *box, densify_pts=POINTS_PER_EDGE)
    return unwrapped(box, target)


def copies(box: Bounds, crs: CRS) -> list[Bounds]:
    """Return the box under each convention for longitudes: as it is, and shifted by ±360°."""
    west, south, east, north = unwrapped(box, crs)
    turns = TURNS if crs.is_geographic else TURNS[:1]
    return [(west + turn, south, east + turn, north) for turn in turns]


def overlaps(box: Bounds, other: Bounds, crs: CRS) -> list[Bounds]:
    """The parts of `other` that lie in the box."""
    return list(filter(None, (intersection([each, other]) for each in copies(box, crs))))


def intersection(boxes: Sequence[Bounds]) -> Bounds | None:
    wests, souths, easts, norths = np.array(boxes).T
    west, south, east, north = wests.max(), souths.max(), easts.min(), norths.min()
    return (west, south, east, north) if west <= east and south <= north else None


def on_grid(box: Bounds, crs: CRS, grid: Grid) -> Bounds | None:
    """Return the part of a grid that a box covers, in the grid's own CRS.

    The box is first clipped to the grid's surroundings, because most projections fail far outside
    their own region.
    """
    pieces = [box]
    # Do not clip if the grid is in degrees and the box is not: a global grid has no local extent.
    if crs.is_geographic or not grid.crs.is_geographic:
        pieces = overlaps(box, reprojected(grid.bounds, grid.crs, crs), crs)
    parts = [
        part
        for piece in pieces
        for part in overlaps(reprojected(piece, crs, grid.crs), grid.bounds, grid.crs)
    ]
    if not parts:
        return None
    wests, souths, easts, norths = np.array(parts).T
    return wests.min(), souths.min(), easts.max(), norths.max()
