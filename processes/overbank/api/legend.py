"""The colours and labels with which a raster is shown."""

from overbank.core.legend import DISTINCT, Legend

__all__ = ["DISTINCT", "Legend"]
