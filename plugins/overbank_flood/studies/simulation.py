"""The demo's data: a real DEM, and simulated floods."""

import numpy as np
from affine import Affine
from matplotlib import cbook
from rasterio.crs import CRS
from scipy import ndimage

from overbank.api import Raster
from overbank.api.grid import Grid


def jacksboro() -> Raster:
    with np.load(cbook.get_sample_data("jacksboro_fault_dem.npz", asfileobj=False)) as sample:
        heights = sample["elevation"].astype(np.float32)
        # Its rows run southward from the value that it calls ymin, which is the northern edge.
        transform = Affine(sample["dx"], 0, sample["xmin"], 0, -sample["dy"], sample["ymin"])
    return Grid(CRS.from_epsg(4326), transform, heights.shape).raster(
        heights, units="m", title="Elevation"
    )


def simulate_floods(hand: Raster, river_area: Raster, seed: int) -> Raster:
    """Flood each valley to a stage that grows with its river, and that varies as rain does."""
    noise = np.random.default_rng(seed).normal(size=hand.shape)
    rain = ndimage.gaussian_filter(noise, sigma=8)
    stage = 1.5 * river_area.to_numpy() ** 0.35 * (1 + rain / rain.std())
    flooded = (hand.to_numpy() < stage) & (river_area.to_numpy() >= 1)
    return Grid.of(hand).raster(flooded.astype(np.uint8), kind="categorical", simulated="floods")
