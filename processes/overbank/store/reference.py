"""References into the store."""

from dataclasses import dataclass

from overbank.core.errors import OverbankError
from overbank.core.types import DataType

EXPORT = ".export"


class ResultLostError(OverbankError):
    """A result is damaged or has been evicted. Running its process again restores it."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return "A stored result is damaged or gone. Run its process again."


@dataclass(frozen=True)
class StoredOutput:
    """One output of a stored result."""

    key: str
    output: str
    data_type: DataType

    @property
    def folder(self) -> str:
        return result_folder(self.key)


def result_folder(key: str) -> str:
    return f"results/{key}"


def export_folder(key: str, name: str) -> str:
    return f"{result_folder(key)}/{name}{EXPORT}"


def upload_folder(key: str) -> str:
    return f"uploads/{key}"
