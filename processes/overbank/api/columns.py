"""Recognising a table's coordinates, identifiers, fill values and ambiguous numbers."""

from overbank.core.angles import parse_angle
from overbank.core.columns import (
    DEGREES,
    GAUGE,
    MAYBE_GROUPED,
    PROJECTED,
    coordinate_pairs,
    is_identifier,
    is_named,
    require_clear_marks,
)
from overbank.core.fill_values import is_fill_value
from overbank.core.numbers import parse_column

__all__ = [
    "DEGREES",
    "GAUGE",
    "MAYBE_GROUPED",
    "PROJECTED",
    "coordinate_pairs",
    "is_fill_value",
    "is_identifier",
    "is_named",
    "parse_angle",
    "parse_column",
    "require_clear_marks",
]
