"""References into the store."""

from dataclasses import dataclass

from overbank.core.types import DataType

EXPORT = ".export"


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
