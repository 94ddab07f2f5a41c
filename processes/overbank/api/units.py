"""Units of length, and their spellings."""

from overbank.core.units import METRES, height_unit, name_and_unit

__all__ = ["METRES", "height_unit", "name_and_unit"]
