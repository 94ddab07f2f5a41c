"""What a result holds, and what made it."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel


class File(BaseModel):
    """A file that a step was given."""

    input: str
    name: str
    sha256: str


class Record(BaseModel):
    """One run of a process, with the steps that it ran in turn."""

    process: str
    version: str
    status: Literal["running", "successful"] = "running"
    progress: float = 0
    reused: bool = False
    seconds: float = 0
    parameters: dict[str, Any] = {}
    inputs: dict[str, str] = {}
    """A hash of each data input's content, whatever file it came from."""
    files: list[File] = []
    key: str | None = None
    workers: list[str] = []
    """The one that ran it, and then any that helped."""
    versions: dict[str, str] | None = None
    """Of a reused step: the packages that made it, if they are not today's."""
    steps: list["Record"] = []

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Record"]]:
        """This and all its steps, in the order in which they began."""
        yield depth, self
        for step in self.steps:
            yield from step.walk(depth + 1)


class Output(BaseModel):
    type: str
    bounds: tuple[float, float, float, float] | None = None
    """Of anything with a place: west, south, east and north, in degrees."""
    shape: tuple[int, int] | None = None
    layers: dict[str, dict[str, str]] = {}
    """The attributes of a raster, or of each layer of a stack."""


class Manifest(BaseModel):
    record: Record
    versions: dict[str, str]
    outputs: dict[str, Output]
    notes: list[str]
