"""A user's Zarr, read with xarray: GDAL would take a fill value of 0 for no data."""

import json
import warnings
from typing import Any

import xarray as xr
from rasterio.crs import CRS

from overbank.api.errors import InputError
from overbank.api.memory import require_memory
from overbank.api.types import Raster
from overbank.formats.raster_values import WORKING_BYTES_PER_CELL, north_up
from overbank.formats.source import FormatError, Source

# Zarr has a codec that unpickles.
CODECS = {
    *("blosc", "bytes", "bz2", "crc32c", "delta", "fixedscaleoffset", "gzip", "lz4", "lzma"),
    *("sharding_indexed", "shuffle", "transpose", "vlen-utf8", "zlib", "zstd"),
}
AXES = {"x": "x", "lon": "x", "longitude": "x", "y": "y", "lat": "y", "latitude": "y"}


def read(source: Source, *, every: bool) -> dict[str, Raster]:
    """Its only grid, or the one named as the layer; or else every one."""
    try:
        _require_plain_codecs(source)
        with warnings.catch_warnings(action="ignore"):
            options: dict[str, Any] = {
                "decode_coords": "all",
                "decode_times": False,
                "mask_and_scale": False,
            }
            dataset = xr.open_dataset(source.path, engine="zarr", consolidated=False, **options)
        names = [str(name) for name, each in dataset.data_vars.items() if each.ndim > 1]
        names = names if every and names else [source.choose("variables", names)]
        dataset = dataset.set_coords([name for name in dataset.data_vars if not dataset[name].ndim])
        return {name: _placed(dataset[name], source) for name in names}
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise source.unreadable("Zarr", error) from None


def _placed(array: xr.DataArray, source: Source) -> Raster:
    require_memory(source.path.name, (array.shape[-2], array.shape[-1]), WORKING_BYTES_PER_CELL)
    names = {str(name): str(name).lower() for name in array.dims}
    in_degrees = any(name.startswith("lon") for name in names.values())
    own = array.rio.crs or array.attrs.get("_CRS", {}).get("wkt") or (in_degrees and "EPSG:4326")
    array = array.rename(
        {name: AXES[low] for name, low in names.items() if AXES.get(low, name) != name}
    )
    array.rio.write_crs(CRS.from_user_input(source.crs(own)), inplace=True)
    grid, array = north_up(array)
    raster = grid.raster(array.to_numpy())
    raster.attrs = {"nodata": array.attrs.get("missing_value")} | array.attrs
    return raster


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
