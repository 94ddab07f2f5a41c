"""Spatial results as pygeoapi collections, which serve coverages, maps, tiles and features."""
