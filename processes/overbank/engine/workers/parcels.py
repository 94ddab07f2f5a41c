"""Pickling work for another machine, and its results for the way back."""

import io
import os
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from overbank.engine.runner import Step


@dataclass(frozen=True)
class Parcel:
    """A pickled value. A context in it is replaced by the receiver's own."""

    pickled: bytes
    paths: frozenset[Path]
    """The files and folders that the value refers to."""

    @classmethod
    def of(cls, value: object, most_bytes: float) -> "Parcel":
        pickler = _Pickler(buffer := _BoundedBuffer(most_bytes))
        pickler.dump(value)
        return cls(buffer.getvalue(), frozenset(filter(os.path.exists, pickler.paths)))

    def open(self, step: Step | None) -> Any:
        # Waiting for a read to fail is not enough: Zarr takes a missing folder for no data.
        for path in self.paths:
            if not os.access(path, os.R_OK):
                raise FileNotFoundError(f"{path} is not on this machine")
        return _Unpickler(self.pickled, step).load()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.paths: set[Path] = set()

    def persistent_id(self, value: object) -> str | None:
        return "context" if isinstance(value, Step) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            self.paths.add(value)
        # Numba sends a kernel's code, to be compiled again. By its name, it is found in the cache.
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            name = value.py_func.__name__
            if getattr(sys.modules.get(value.__module__), name, None) is value:
                return name
        return super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, step: Step | None) -> None:
        super().__init__(io.BytesIO(pickled))
        self.step = step

    def persistent_load(self, _: Any) -> Step:
        if self.step is None:
            raise pickle.UnpicklingError("a tile's task may not refer to the context")
        return self.step


class _BoundedBuffer(io.BytesIO):
    def __init__(self, most_bytes: float) -> None:
        super().__init__()
        self.most_bytes = most_bytes

    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > self.most_bytes:
            raise OverflowError("it is too large to send")
        return super().write(data)
