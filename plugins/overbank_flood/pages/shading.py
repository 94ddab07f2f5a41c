"""A hillshade, lit from the north-west, whose contrast suits hills and plains alike."""

import numpy as np

from overbank.api import Array, Raster
from overbank.api.grid import NO_CODE, Grid
from overbank_flood import symbology
from overbank_flood.compute import framed, in_parallel, strips

LEVEL, CONTRAST, DARKEST = 0.92, 0.08, 0.65


def shade(heights: Array, width: float, height: float) -> Array:
    """From 0 for black to 254 for white. `width` and `height` are a cell's."""

    def lit(rows: slice) -> Array:
        around = framed(heights, rows)
        east = (around[1:-1, 2:] - around[1:-1, :-2]) / np.float32(2 * width)
        north = (around[:-2, 1:-1] - around[2:, 1:-1]) / np.float32(2 * height)
        return np.asarray((east - north) / np.sqrt(1 + east * east + north * north))

    some = np.concatenate(
        [lit(slice(row, row + 1)) for row in range(0, len(heights), len(heights) // 200 + 1)]
    )
    gain = np.float32(CONTRAST / max(np.nan_to_num(some).std(), 1e-3))
    shades = np.empty(heights.shape, np.uint8)

    def fill(rows: slice) -> None:
        light = lit(rows)
        light[np.isnan(light)] = 0
        shades[rows] = 254 * np.clip(LEVEL + gain * light, DARKEST, 1)
        shades[rows][np.isnan(heights[rows])] = NO_CODE

    in_parallel(fill, strips(heights.shape))
    return shades


def hillshade(dem: Raster) -> Raster:
    grid = Grid.of(dem)
    width, height = (sizes.mean() for sizes in grid.cell_size)
    return grid.raster(shade(dem.to_numpy(), width, height)).assign_attrs(symbology.HILLSHADE)
