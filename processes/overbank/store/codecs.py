"""How each data type is stored: rasters as Zarr, tables as Parquet, and the rest as files."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from zarr.codecs import BloscCodec
from zarr.storage import LocalStore

from overbank import formats
from overbank.core.grid import Grid
from overbank.core.types import FEATURES, RASTER, STACK, TABLE, DataType, Stack
from overbank.formats.raster_values import NORMALISED
from overbank.store.backends import Backend
from overbank.store.reference import StoredOutput

CHUNK = 512

SUFFIXES = {RASTER: ".zarr", STACK: ".zarr", FEATURES: ".parquet", TABLE: ".parquet"}


def save(value: Any, data_type: DataType, folder: Path, name: str) -> None:
    path = folder / file_name(data_type, name)
    if data_type == RASTER:
        _save_layers(value.to_dataset(name=name), path)
    elif data_type == STACK:
        _save_layers(value, path)
    elif data_type in (FEATURES, TABLE):
        value.to_parquet(path, index=False)
    else:
        formats.write(value, data_type, path)


def load(stored: StoredOutput, backend: Backend) -> Any:
    data_type, name = stored.data_type, file_name(stored.data_type, stored.output)
    if data_type == RASTER:
        return _open_layers(backend.zarr(stored.folder, name), cache=True)[stored.output]
    if data_type == STACK:
        return _open_layers(backend.zarr(stored.folder, name), cache=False)
    path = backend.fetch(stored.folder, name)
    if data_type == FEATURES:
        import geopandas as gpd

        return gpd.read_parquet(path)
    if data_type == TABLE:
        return pd.read_parquet(path)
    return formats.read(formats.Source(path), [data_type])


def file_name(data_type: DataType, name: str) -> str:
    return name + SUFFIXES.get(data_type, data_type.suffix)


def _save_layers(stack: Stack, path: Path) -> None:
    grid = Grid.of(stack)
    stack = stack.drop_encoding().assign_attrs(layers=list(stack.data_vars))
    encoding = {
        name: {
            "chunks": tuple(min(CHUNK, size) for size in grid.shape),
            "compressors": BloscCodec(cname="lz4", shuffle="shuffle"),
            "grid_mapping": "spatial_ref",
        }
        for name in stack.data_vars
    }
    for name, settings in encoding.items():
        stack[name].encoding = settings
    # Given a path, Zarr would read it as a URL, and cut it at a # or a ?.
    stack.to_zarr(LocalStore(path), zarr_format=3, consolidated=False)


def _open_layers(location: Any, *, cache: bool) -> Stack:
    opened = xr.open_dataset(
        location,
        engine="zarr",
        consolidated=False,
        cache=cache,
        mask_and_scale=False,
        decode_times=False,
        decode_timedelta=False,
        decode_coords="all",
    )
    stack: Stack = opened[opened.attrs.pop("layers")]
    for layer in stack.variables.values():
        layer.encoding[NORMALISED] = True
        if layer.dtype.kind == "f":
            layer.attrs.pop("_FillValue", None)
    return stack
