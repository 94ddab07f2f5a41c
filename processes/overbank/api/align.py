"""Putting a raster or features on a grid."""

from overbank.core.align import Quantity, locate, resample, warp, without_seam
from overbank.core.rasterize import rasterize

__all__ = ["Quantity", "locate", "rasterize", "resample", "warp", "without_seam"]
