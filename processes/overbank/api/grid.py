"""Grids: where a raster's cells are, and how large they are on the ground."""

from overbank.core.grid import NO_CODE, Bounds, Grid, full_turn

__all__ = ["NO_CODE", "Bounds", "Grid", "full_turn"]
