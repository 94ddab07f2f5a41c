"""Indices of upslope area and slope (Moore et al. 1991).

`specific_area` is the upslope area per unit of width in metres, and `gradient` the slope's tangent.
"""

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid

# Level ground would otherwise have an infinite index.
LEAST_GRADIENT = np.float32(0.001)


def per_width(grid: Grid) -> Array:
    """What turns upslope km² into specific area, taking a square cell of equal area as width."""
    return np.asarray(1e3 / np.sqrt(grid.cell_area), np.float32)[:, np.newaxis]


def flood_index(log_area: Array, height: Array) -> Array:
    """A river's flood depth grows as a power of its area; compare that with our height above it."""
    return np.asarray(np.float32(0.35) * log_area - np.log(height + np.float32(0.3)))


def twi(specific_area: Array, gradient: Array) -> Array:
    return np.asarray(np.log(specific_area / np.maximum(gradient, LEAST_GRADIENT)))


def spi(specific_area: Array, gradient: Array) -> Array:
    return np.asarray(np.log(specific_area * np.maximum(gradient, LEAST_GRADIENT)))


def sti(specific_area: Array, gradient: Array) -> Array:
    gradient = np.maximum(gradient, LEAST_GRADIENT)
    sine = gradient / np.sqrt(1 + gradient * gradient)
    return np.asarray(np.exp(0.6 * np.log(specific_area / 22.13) + 1.3 * np.log(sine / 0.0896)))
