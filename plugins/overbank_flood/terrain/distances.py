"""Distance to the user's features, those beyond the DEM's edge included."""

import numpy as np
import shapely
import xarray as xr
from scipy.spatial import KDTree

from overbank.api import Array, Features, InputError, Note, Raster
from overbank.api.grid import Grid
from overbank.api.masks import mask, touched
from overbank.api.reprojection import note_ballpark, on_grid, reprojected, unwrapped
from overbank_flood.compute import in_parallel, strips
from overbank_flood.terrain.distance_transform import DistanceTransform

MOST_POINTS = 1_000_000


def distance_to(label: str, source: Raster | Features, grid: Grid, note: Note) -> Array:
    """Metres from each cell's centre. Features on the grid count from the cells that they mark."""
    if isinstance(source, xr.DataArray):
        return DistanceTransform.of(mask(label, source, grid, note), grid).distance
    features = reprojected(unwrapped(source), grid)
    features = features[np.isfinite(features.bounds).all(axis=1)]
    marked = touched(on_grid(source, grid), grid)
    if features.empty and not marked.any():
        raise InputError(label, "it cannot be placed in the DEM's CRS; check its own")
    note_ballpark(label, source.crs, grid, note)
    if marked.any():
        distances = DistanceTransform.of(marked, grid).distance
    else:
        distances = np.full(grid.shape, np.inf, np.float32)
    outside = ~features.envelope.within(shapely.box(*grid.bounds))
    beyond = _points_beyond(features[outside].make_valid().to_numpy(), grid)
    if len(beyond):
        _shorten(distances, beyond, grid)
    if not marked.any():
        note(f"{label}: none of it lies on the DEM; the nearest is {distances.min():,.0f} m away.")
    return distances


def _points_beyond(shapes: Array, grid: Grid) -> Array:
    """Rows and columns of points along the features, about a cell apart, that are off the grid."""
    spacing = max(grid.transform.a, shapely.length(shapes).sum() / MOST_POINTS)
    x, y = shapely.get_coordinates(shapely.segmentize(shapes, spacing)).T
    places = np.column_stack(grid.positions(x, y))
    return np.asarray(
        places[((places <= -0.5) | (places >= np.array(grid.shape) - 0.5)).any(axis=1)]
    )


def _shorten(distances: Array, points: Array, grid: Grid) -> None:
    """Only a cell that is nearer to the grid's edge than to a feature on it can be affected."""
    widths, heights = grid.cell_size
    rows, columns = np.arange(grid.shape[0]), np.arange(grid.shape[1])
    tree = KDTree(points * (heights.mean(), widths.mean()))

    def strip(part: slice) -> None:
        down = np.minimum(rows + 0.5, len(rows) - rows - 0.5)[part] * heights[part]
        across = np.outer(widths[part], np.minimum(columns + 0.5, len(columns) - columns - 0.5))
        row, column = np.nonzero(distances[part] > np.minimum(down[:, np.newaxis], across))
        row += part.start
        _, nearest = tree.query(np.column_stack([row * heights.mean(), column * widths.mean()]))
        width = (widths[row] + np.interp(points[nearest, 0], rows, widths)) / 2
        metres = np.hypot(
            (points[nearest, 0] - row) * heights[row], (points[nearest, 1] - column) * width
        )
        distances[row, column] = np.minimum(distances[row, column], metres)

    in_parallel(strip, strips(grid.shape))
