"""Models as one JSON file. Arrays are raw numbers: nothing in the file can run."""

import base64
import json
import zlib
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt, ValidationError

from overbank.api.context import Note
from overbank.api.memory import available_memory
from overbank.api.types import Array, Model
from overbank.formats.source import FormatError, Source


class PackedArray(BaseModel):
    """Little-endian values in C order, deflated, in base64."""

    dtype: str
    shape: list[NonNegativeInt]
    data: str

    @classmethod
    def pack(cls, array: Array) -> "PackedArray":
        array = np.asarray(array, array.dtype.newbyteorder("<"))
        data = base64.b64encode(zlib.compress(array.tobytes(), level=1)).decode()
        return cls(dtype=array.dtype.str, shape=list(array.shape), data=data)

    def unpack(self) -> Array:
        dtype = np.dtype(self.dtype)
        size = int(np.prod(self.shape, dtype=object)) * dtype.itemsize
        if dtype.kind not in "biuf" or size > available_memory():
            raise ValueError("an array is not numeric or is too large")
        data = zlib.decompressobj().decompress(base64.b64decode(self.data), size + 1)
        return np.frombuffer(bytearray(data), dtype).reshape(self.shape)


class ModelFile(BaseModel):
    overbank_model: Literal[1]
    learner: str
    metadata: dict[str, Any]
    arrays: dict[str, PackedArray]


def read(source: Source) -> Model:
    try:
        file = ModelFile.model_validate_json(source.path.read_bytes())
        arrays = {name: packed.unpack() for name, packed in file.arrays.items()}
    except ValidationError:
        raise FormatError(
            f"{source.path.name} is not a model that this version of Overbank wrote"
        ) from None
    except (ValueError, TypeError, zlib.error) as error:
        raise source.unreadable("a model", error) from None
    return Model(file.learner, file.metadata, arrays)


def tidy(model: Model, note: Note) -> Model:
    return model


def write(model: Model, path: Path) -> None:
    arrays = {name: PackedArray.pack(array) for name, array in model.arrays.items()}
    file = ModelFile(
        overbank_model=1, learner=model.learner, metadata=model.metadata, arrays=arrays
    )
    path.write_text(json.dumps(file.model_dump(), indent=1), encoding="utf-8")
