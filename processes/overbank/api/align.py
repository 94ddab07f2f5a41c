"""Putting a raster or points on a grid."""

from overbank.core.align import Quantity, locate, resample, without_seam

__all__ = ["Quantity", "locate", "resample", "without_seam"]
