"""References into the store."""

from dataclasses import dataclass

from overbank.api.types import DataType


@dataclass(frozen=True)
class Stored:
    """One output of a stored result."""

    key: str
    output: str
    data_type: DataType

    @property
    def folder(self) -> str:
        return result_folder(self.key)


def result_folder(key: str) -> str:
    return f"results/{key}"


def upload_folder(key: str) -> str:
    return f"uploads/{key}"
