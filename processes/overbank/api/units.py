"""Units of height, and their spellings."""

from overbank.core.units import METRES, height_unit

__all__ = ["METRES", "height_unit"]
