"""Keeping codes whole and apart, such as those of zones and soils.

Rasters are float32, which holds every whole number only up to 2²⁴, or 16,777,216. One that has a
larger number is float64.
"""

from typing import Any

import numpy as np

from overbank.core.tiles.layers import cellwise, map_tiles
from overbank.core.tiles.tiled_array import Layer
from overbank.core.types import Array, Raster

LARGEST_IN_FLOAT32, LARGEST_IN_FLOAT64 = 2**24, 2**53

# Anything larger stands for no data.
LARGEST_NUMBER = 2.0**64


def lossless_type(stored: np.dtype[Any]) -> type[np.floating[Any]]:
    """The float that keeps apart the numbers of a data type."""
    return np.float64 if np.promote_types(stored, np.float32) == np.float64 else np.float32


def reaches(layer: Layer, size: float) -> bool:
    """Whether a layer of floats has a number as far from 0 as this."""

    def in_part(values: Array) -> bool:
        if not max(-np.fmin.reduce(values, None), np.fmax.reduce(values, None)) >= size:
            return False
        sizes = np.abs(values)
        return bool(((sizes >= size) & (sizes < LARGEST_NUMBER)).any())

    return any(map_tiles(lambda tile: in_part(layer[tile]), layer))


def narrowed(layer: Layer) -> Layer:
    """Return floats as float32, unless they are too large for it to keep whole."""
    if layer.dtype == np.float32 or reaches(layer, LARGEST_IN_FLOAT32):
        return layer
    return as_float32(layer)


def as_float32(layer: Layer) -> Layer:
    """A fill value that is too large for float32 becomes infinite."""

    def cast(values: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(values, np.float32)

    return layer if layer.dtype == np.float32 else cellwise(cast, layer)


def has_usual_floats(raster: Raster) -> bool:
    """Whether a raster that a process made is float32, or else holds codes as float64."""
    holds_codes = raster.attrs.get("kind") == "categorical"
    return bool(raster.dtype == np.float32 or (raster.dtype == np.float64 and holds_codes))


def code_text(code: float) -> str:
    """A code with all its digits: 2494701, and never 2.4947e+06."""
    return str(int(code)) if float(code).is_integer() else f"{code:g}"
