"""References into the store."""

from dataclasses import dataclass

from overbank.api.types import DataType


@dataclass(frozen=True)
class Stored:
    """One output of a stored result."""

    key: str
    output: str
    data_type: DataType
