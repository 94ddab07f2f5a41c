"""Recognising a table's coordinates, identifiers and ambiguous numbers."""

from overbank.core.columns import (
    DEGREES,
    MAYBE_GROUPED,
    PROJECTED,
    coordinate_pairs,
    is_identifier,
    is_named,
    require_clear_marks,
)

__all__ = [
    "DEGREES",
    "MAYBE_GROUPED",
    "PROJECTED",
    "coordinate_pairs",
    "is_identifier",
    "is_named",
    "require_clear_marks",
]
