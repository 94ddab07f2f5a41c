"""Normalising any raster to the form that processes get: north up, float32, NaN for no data."""

from typing import Any

import numpy as np
from affine import Affine
from rioxarray.exceptions import RioXarrayError

from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.grid import Grid, fitted_axis, stated_transform
from overbank.core.types import Array, Raster, Stack
from overbank.formats.fill_values import without_fill_values

# The lightest real job needs this much, so a grid that cannot fit is refused from its header.
WORKING_BYTES_PER_CELL = 25

NORMALISED = "overbank_normalised"
"""A key in a lazy layer's encoding: the layer is already normalised, so it need not be read."""

HAS_NO_DATA_TAG = "overbank_tagged"
"""A key in a layer's encoding: its file declares which cells have no data."""

NO_DATA_TAGS = ("_FillValue", "missing_value", "nodata")

KEPT_ATTRIBUTES = (
    "units",
    "positive",
    "kind",
    "source",
    "description",
    "labels",
    "palette",
    "simulated",
    "breaks",
    "derivation",
    "stored_as",
)


def normalise(raster: Raster, note: Note) -> Raster:
    grid, raster = north_up(raster)
    if raster.dtype.kind not in "biuf":
        raise FormatError(f"a raster must hold numbers, and this one holds {raster.dtype}")
    tags = [tag for key in NO_DATA_TAGS for tag in np.ravel(raster.attrs.get(key, []))]
    values = to_float(raster.to_numpy(), *tags)
    stored = np.dtype(raster.encoding.get("dtype", raster.dtype))
    scale, offset = raster.attrs.get("scale_factor", 1), raster.attrs.get("add_offset", 0)
    packed = (scale, offset) != (1, 0)
    # Do not guess at fill values in a packed file that declares its own: -999 may mean -9.99.
    if raster.dtype.itemsize > 1 and not (
        packed and (tags or raster.encoding.get(HAS_NO_DATA_TAG))
    ):
        values = without_fill_values(values, stored, note)
    if packed:
        values, stored = (values * scale + offset).astype(np.float32), values.dtype

    normalised = grid.raster(values)
    normalised.attrs = {
        key: str(raster.attrs[key]) for key in KEPT_ATTRIBUTES if key in raster.attrs
    }
    if stored.kind in "biu" and "kind" not in normalised.attrs:
        normalised.attrs["stored_as"] = "integer"
    return normalised


def to_float(values: Array, *no_data: Any) -> Array:
    """Return contiguous float32 with NaN for each `no_data` value. The input is not changed."""
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(values, np.float32)
        # A boolean raster may have inherited a no-data value that does not apply to it.
        for tag in no_data if values.dtype != bool else ():
            if tag is None or np.isnan(tag := _number(tag)):
                continue
            missing = values == (values.dtype.type(tag) if values.dtype.kind == "f" else tag)
            if missing.any():
                floats = floats.copy() if np.shares_memory(floats, values) else floats
                np.copyto(floats, np.nan, where=missing)
    return floats


def _number(tag: Any) -> float:
    """Parse a no-data value, which some programs write as text."""
    try:
        return float(tag)
    except (TypeError, ValueError):
        raise FormatError(f"its no-data value is {str(tag)!r}, which is not a number") from None


def unrotated(name: str, transform: Affine, shape: tuple[int, ...]) -> Affine:
    """Drop a rotation that is only a rounding error, and refuse any other.

    A rounding error is one that moves no cell by more than a thousandth of its size.
    """
    a, b, c, d, e, f = transform[:6]
    if abs(b) * shape[0] > abs(a) / 1000 or abs(d) * shape[1] > abs(e) / 1000:
        raise FormatError(f"{name} is rotated; warp it to a north-up grid first")
    if not (a and e and np.isfinite(transform[:6]).all()):
        raise FormatError(f"{name} is not georeferenced: its cells have no size or no position")
    return Affine(a, 0, c, 0, e, f)


def is_north_up(data: Raster | Stack) -> bool:
    """Whether it is north up, and has not been sliced since its transform was written."""
    if tuple(data.dims) != ("y", "x") or "spatial_ref" not in data.coords:
        return False
    if not {"crs_wkt", "GeoTransform"} <= set(data["spatial_ref"].attrs):
        return False
    transform = stated_transform(data["spatial_ref"])
    a, b, c, d, e, f = transform[:6]
    x, y = c + a * (np.arange(data.sizes["x"]) + 0.5), f + e * (np.arange(data.sizes["y"]) + 0.5)
    north_up = a > 0 > e and b == d == 0
    return bool(north_up and np.array_equal(x, data["x"]) and np.array_equal(y, data["y"]))


def north_up(raster: Raster) -> tuple[Grid, Raster]:
    if is_north_up(raster) and raster.size:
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

    mapping = raster.coords.get(raster.rio.grid_mapping)
    has_transform = mapping is not None and "GeoTransform" in mapping.attrs
    if not has_transform and not (x in raster.coords and y in raster.coords):
        raise FormatError("it has neither x and y coordinates nor a transform")
    stated = (
        Affine.identity() if mapping is None or not has_transform else stated_transform(mapping)
    )
    stated = unrotated("it", stated, (raster.sizes[y], raster.sizes[x]))
    if not has_transform and 1 in raster.shape:
        raise FormatError("it is one cell wide and has no transform, so its cells have no size")
    left, width = fitted_axis(raster, x, stated.c, stated.a)
    top, height = fitted_axis(raster, y, stated.f, stated.e)
    raster = raster.transpose(y, x)
    rows, columns = raster.shape
    if width < 0:
        raster, left, width = raster[:, ::-1], left + width * columns, -width
    if height > 0:
        raster, top, height = raster[::-1], top + height * rows, -height
    return Grid(crs, Affine(width, 0, left, 0, height, top), (rows, columns)), raster
