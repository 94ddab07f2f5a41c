"""Opening a user's Zarr."""

import json
from typing import Any

import numpy as np
import xarray as xr
from zarr.storage import LocalStore

from overbank.core.errors import FormatError
from overbank.formats.source import Source

# Only these codecs are allowed, because Zarr also has one that unpickles.
CODECS = {
    *("blosc", "bytes", "bz2", "crc32c", "delta", "fixedscaleoffset", "gzip", "lz4", "lzma"),
    *("sharding_indexed", "shuffle", "transpose", "vlen-utf8", "zlib", "zstd"),
}


def open_dataset(source: Source, **options: Any) -> xr.Dataset:
    """Open a Zarr, and treat a fill value of 0 as no data only if GDAL wrote it.

    In version 3 every array must have a fill value, and most programs write 0 when they mean none.
    GDAL, which marks its arrays with `_CRS`, writes only a real no-data value.
    """
    _require_plain_codecs(source)
    store: Any = LocalStore(source.path, read_only=True)
    dataset = xr.open_dataset(store, engine="zarr", consolidated=False, **options)
    for array in dataset.data_vars.values():
        fill = array.encoding.get("fill_value")
        if isinstance(fill, np.number) and (fill != 0 or _gdal_tagged(array, source)):
            array.attrs.setdefault("nodata", fill)
    return dataset


def _gdal_tagged(array: xr.DataArray, source: Source) -> bool:
    about = source.path / str(array.name) / "zarr.json"
    stated = about.exists() and json.loads(about.read_bytes())["fill_value"] is not None
    return stated and "_CRS" in array.attrs


def _require_plain_codecs(source: Source) -> None:
    def check(part: Any) -> Any:
        for key in ("codecs", "index_codecs", "filters", "compressor"):
            codecs = part.get(key) or []
            for codec in codecs if isinstance(codecs, list) else [codecs]:
                names = {codec.get("id"), codec.get("name")} if isinstance(codec, dict) else {codec}
                if (
                    odd := {str(name).removeprefix("numcodecs.") for name in names - {None}}
                    - CODECS
                ):
                    raise FormatError(
                        f"{source.path.name} uses the codec {odd.pop()}, which is not accepted"
                    )
        return part

    for name in ("zarr.json", ".zarray"):
        for path in source.path.rglob(name):
            json.loads(path.read_bytes(), object_hook=check)
