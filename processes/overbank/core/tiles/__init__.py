"""Rasters that are larger than memory, worked on a tile at a time.

A grid that fits in memory is one tile, and its layers are NumPy arrays. A layer of any other grid
is a `TiledArray`, which computes whatever window is asked of it. The functions here take either, so
the same code serves both.
"""
