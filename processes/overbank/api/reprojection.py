"""Moving features into a grid's coordinate reference system."""

from overbank.core.reprojection import densified, note_ballpark, on_grid, reprojected, unwrapped

__all__ = ["densified", "note_ballpark", "on_grid", "reprojected", "unwrapped"]
