"""Any raster in memory to the one form that processes get: north up, float32, NaN for no data."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from affine import Affine
from rioxarray.exceptions import RioXarrayError

from overbank.api.context import Note
from overbank.api.grid import Grid
from overbank.api.types import Array, Raster, Stack
from overbank.formats.source import FormatError

# Values that stand for no data in files that forget to say so.
FILL_VALUES = (-999, -9999, -32767, -32768, -99999, -999999, -(2**31))
HUGE = 1e30

# What the lightest real job takes. It lets us refuse a hopeless grid from its header alone.
WORKING_BYTES_PER_CELL = 25

TIDY = "overbank_tidy"
"""In a lazy layer's encoding: it was tidied before it was stored, so need not be read now."""

KEPT_ATTRIBUTES = (
    "units",
    "kind",
    "source",
    "description",
    "labels",
    "palette",
    "simulated",
    "stored_as",
)


def tidy(raster: Raster, note: Note) -> Raster:
    grid, raster = north_up(raster)
    if raster.dtype.kind not in "biuf":
        raise FormatError(f"a raster must hold numbers, and this one holds {raster.dtype}")
    values = to_float(raster.to_numpy(), raster.attrs.get("_FillValue", raster.attrs.get("nodata")))
    stored = np.dtype(raster.encoding.get("dtype", raster.dtype))
    if raster.dtype.itemsize > 1:
        values = _without_fill_values(values, stored, note)
    if {"scale_factor", "add_offset"} & set(raster.attrs):
        scale, offset = raster.attrs.get("scale_factor", 1), raster.attrs.get("add_offset", 0)
        if (scale, offset) != (1, 0):
            values, stored = (values * scale + offset).astype(np.float32), values.dtype

    tidied = grid.raster(values)
    tidied.attrs = {key: str(raster.attrs[key]) for key in KEPT_ATTRIBUTES if key in raster.attrs}
    if stored.kind in "biu" and "kind" not in tidied.attrs:
        tidied.attrs["stored_as"] = "integer"
    return tidied


def to_float(values: Array, no_data: Any) -> Array:
    """Contiguous float32 with NaN for `no_data`. The array given is never changed."""
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(values, np.float32)
        # A comparison's result inherits the tag of what was compared, which may not suit its type.
        if no_data is None or np.isnan(no_data) or values.dtype == bool:
            return floats
        missing = values == (values.dtype.type(no_data) if values.dtype.kind == "f" else no_data)
    if missing.any():
        floats = floats.copy() if np.shares_memory(floats, values) else floats
        np.copyto(floats, np.nan, where=missing)
    return floats


def _without_fill_values(values: Array, stored: np.dtype[Any], note: Note) -> Array:
    top = np.iinfo(stored).max if stored.kind in "iu" and stored.itemsize > 1 else HUGE
    # In parts, so that the second look at each finds it in the processor's cache.
    parts = np.array_split(values.ravel(), values.size // 2**17 + 1)
    if not any(
        np.fmin.reduce(part) <= max(FILL_VALUES) or np.fmax.reduce(part) >= np.float32(top)
        for part in parts
    ):
        return values
    untagged = np.isin(values, np.array([*FILL_VALUES, top], np.float32)) | (np.abs(values) >= HUGE)
    if not untagged.any():
        return values
    found = ", ".join(f"{value:g}" for value in np.unique(values[untagged]))
    note(f"{np.count_nonzero(untagged):,} cells hold the fill value {found}; read as no data.")
    return np.where(untagged, np.float32(np.nan), values)


def is_placed(data: Raster | Stack) -> bool:
    """Whether `Grid.of` describes it truly, which slicing or transposing would undo."""
    if tuple(data.dims) != ("y", "x") or "spatial_ref" not in data.coords:
        return False
    if not {"crs_wkt", "GeoTransform"} <= set(data["spatial_ref"].attrs):
        return False
    grid = Grid.of(data)
    a, b, _, d, e, _ = grid.transform[:6]
    x, y = grid.centres(np.arange(grid.shape[0]), np.arange(grid.shape[1]))
    north_up = a > 0 > e and b == d == 0
    return bool(north_up and np.array_equal(x, data["x"]) and np.array_equal(y, data["y"]))


def north_up(raster: Raster) -> tuple[Grid, Raster]:
    if is_placed(raster) and raster.size:
        return Grid.of(raster), raster
    try:
        x, y, crs = raster.rio.x_dim, raster.rio.y_dim, raster.rio.crs
    except RioXarrayError as error:
        raise FormatError(f"it needs x and y dimensions with coordinates: {error}") from None
    if crs is None:
        raise FormatError("it has no coordinate reference system (CRS); use .rio.write_crs")
    spare = [name for name, size in raster.sizes.items() if size == 1 and name not in (x, y)]
    raster = raster.squeeze(spare)
    if raster.ndim != 2 or raster.size == 0:
        raise FormatError(f"one band is wanted, and its sizes are {dict(raster.sizes)}")

    terms = raster[raster.rio.grid_mapping].attrs.get("GeoTransform")
    stated = Affine.from_gdal(*map(float, terms.split())) if terms else Affine.identity()
    if stated.b or stated.d:
        raise FormatError("it is rotated; warp it to a north-up grid first")
    if not terms and not (x in raster.coords and y in raster.coords):
        raise FormatError("it has neither x and y coordinates nor a transform")
    left, width = _axis(raster, x, stated.c, stated.a)
    top, height = _axis(raster, y, stated.f, stated.e)
    raster = raster.transpose(y, x)
    rows, columns = raster.shape
    if width < 0:
        raster, left, width = raster[:, ::-1], left + width * columns, -width
    if height > 0:
        raster, top, height = raster[::-1], top + height * rows, -height
    return Grid(crs, Affine(width, 0, left, 0, height, top), (rows, columns)), raster


def _axis(raster: Raster, name: Hashable, edge: float, step: float) -> tuple[float, float]:
    """An axis's first edge and step. Slicing leaves the stated ones stale, so coordinates rule."""
    if name not in raster.coords:
        return edge, step
    centres = raster[name].to_numpy().astype(float)
    places = np.arange(len(centres)) + 0.5
    if np.allclose(centres, edge + step * places, rtol=0, atol=abs(step) * 1e-3):
        return edge, step
    if len(centres) > 1:
        step = (centres[-1] - centres[0]) / (len(centres) - 1)
    edge = centres[0] - step / 2
    if not np.allclose(centres, edge + step * places, rtol=0, atol=abs(step) * 0.1):
        raise FormatError(f"its {name} coordinates are not evenly spaced")
    return float(edge), float(step)
