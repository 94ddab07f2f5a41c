"""How far a grid's cells are from the ocean, by a mask of the whole Earth in cells of 1 km.

Heights alone cannot tell a sea bed from a desert below sea level, nor a shore from the place where
a DEM was cut. The mask can, and it shows a coast that lies beyond the DEM. `deploy/ocean_mask.py`
makes it, from NOAA's GLOBE (Hastings et al. 1999).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyproj
import rasterio
from affine import Affine
from scipy.ndimage import distance_transform_edt

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.tiles import Layer
from overbank_flood.raster import enlarged, to_degrees

MASK = Path(__file__).with_name("ocean.tif")
# In metres: the side of the mask's cells, and how far beyond the grid the ocean is looked for.
CELL, OCEAN_REACH = 1000, 60_000
MOST_BLOCKS, MOST_READ = 500, 50e6


@dataclass(frozen=True)
class Ocean:
    """How far inland the cells of a grid are."""

    blocks: Array
    """Metres inland, for square blocks of cells. They are negative offshore."""
    block: int
    has_land: bool = True
    """If the mask has none near the grid, that is an islet or is misplaced. Its blocks are 0."""

    @classmethod
    def around(cls, grid: Grid) -> Self | None:
        """None if the grid is not on Earth."""
        if (transformer := to_degrees(pyproj.CRS(grid.crs))) is None:
            return None
        block = max(round(CELL / grid.spacing.max()), -(-max(grid.shape) // MOST_BLOCKS))
        sizes = grid.spacing * block
        margins = np.ceil(OCEAN_REACH / sizes).astype(int)
        counts = -(-np.array(grid.shape) // block) + 2 * margins
        places = (np.indices(counts) - margins[:, np.newaxis, np.newaxis] + 0.5) * block - 0.5
        ocean = _is_ocean(*transformer.transform(*grid.centres(*places)))
        (top, left), (bottom, right) = margins, counts - margins
        if ocean[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3].all():
            return cls(np.zeros(counts - 2 * margins), block, has_land=False)
        metres = np.full(counts, float(OCEAN_REACH))
        if ocean.any():
            inland, offshore = (distance_transform_edt(each, sizes) for each in (~ocean, ocean))
            metres = inland - offshore + np.where(ocean, 0.5, -0.5) * sizes.min()
        return cls(np.minimum(metres[top:bottom, left:right], OCEAN_REACH), block)

    @property
    def is_in_reach(self) -> bool:
        return bool(self.blocks.min() < OCEAN_REACH)

    def distance(self, like: Layer) -> Layer:
        """Each cell's metres inland, as far as `OCEAN_REACH`."""
        return enlarged(self.blocks, self.block, like, smooth=True)


def _is_ocean(longitudes: Array, latitudes: Array) -> Array:
    ocean = on_earth = np.isfinite(longitudes) & (np.abs(latitudes) < 90)
    if not on_earth.any():
        return np.asarray(ocean)
    with rasterio.open(MASK) as mask:
        inverse: Affine = ~mask.transform
        across, down = np.array(inverse @ (longitudes[on_earth], latitudes[on_earth]))
        cells = np.array([down, across % mask.width]).astype(int)
        first, last = cells.min(axis=1), cells.max(axis=1) + 1
        step = int(np.sqrt(np.prod(last - first) / MOST_READ)) + 1
        window = tuple(zip(first, last, strict=True))
        read = mask.read(1, window=window, out_shape=tuple(-(-(last - first) // step)))
    ocean[on_earth] = read[tuple((cells - first[:, np.newaxis]) // step)]
    return np.asarray(ocean)
