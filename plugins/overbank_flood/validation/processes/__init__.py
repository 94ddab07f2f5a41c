"""The validation processes."""

from overbank_flood.validation.processes.maps import change, exposure, validate
from overbank_flood.validation.processes.methods import (
    CrossValidated,
    compare,
    cross_validate,
    spread,
)

__all__ = [
    "CrossValidated",
    "change",
    "compare",
    "cross_validate",
    "exposure",
    "spread",
    "validate",
]
