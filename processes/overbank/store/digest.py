"""A hash of a value's content: the same whether it came from a file, the store or memory."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from blake3 import blake3

from overbank.core.grid import Grid
from overbank.core.types import Model
from overbank.formats import Source


def digest(value: Any) -> str:
    text = json.dumps(value, default=_describe)
    return blake3(text.encode()).hexdigest(20)


def _describe(value: Any) -> Any:
    """Return a JSON value that represents a value which is not JSON."""
    match value:
        case np.ndarray():
            data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
            return [value.dtype.str, value.shape, blake3(data, max_threads=blake3.AUTO).hexdigest()]
        case xr.DataArray():
            grid = Grid.of(value)
            place = [grid.crs.to_wkt(), grid.transform[:6]]
            return [place, sorted(value.attrs.items()), value.to_numpy()]
        case xr.Dataset():
            return dict(value.data_vars)
        case pd.DataFrame():
            return [value.attrs, blake3(_parquet(value)).hexdigest()]
        case Source():
            files = {str(path.relative_to(value.path.parent)): path for path in value.files()}
            return [value.options, {name: _of_file(path) for name, path in files.items()}]
        case Model():
            return [value.learner, value.metadata, value.arrays]
    return repr(value)


def _of_file(path: Path) -> str:
    return blake3(max_threads=blake3.AUTO).update_mmap(path).hexdigest()


def _parquet(table: pd.DataFrame) -> bytes:
    mixed = {name: "str" for name, dtype in table.dtypes.items() if dtype == np.dtype(object)}
    buffer = io.BytesIO()
    table.astype(mixed).to_parquet(buffer, compression=None)
    return buffer.getvalue()
