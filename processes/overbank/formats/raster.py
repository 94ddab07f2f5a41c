"""Raster files: read with GDAL, written as cloud-optimized GeoTIFF."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from overbank.api.align import require_overlap
from overbank.api.grid import NO_CODE, Grid
from overbank.api.legend import Legend, rgb
from overbank.api.memory import require_memory
from overbank.api.types import Raster
from overbank.formats import zarr
from overbank.formats.confinement import RASTER_DRIVERS, require_self_contained
from overbank.formats.raster_values import TIDY, WORKING_BYTES_PER_CELL, tidy, to_float
from overbank.formats.source import FormatError, Source
from overbank.formats.suffixes import ZARR, suffix_of
from overbank.formats.windowed import windowed

__all__ = ["is_ours", "read", "read_bands", "tidy", "write", "write_bands"]

# A stack that is read by windows needs only the room for what is made from it.
OUTPUT_BYTES_PER_CELL = 5

SOFTWARE = "Overbank"
TAG = "overbank_"


def read(source: Source, *, lazy: bool = False) -> Raster:
    if suffix_of(source.path) == ZARR:
        return next(iter(zarr.read(source, every=False).values()))
    with _open(source) as whole, _variable(whole, source) as file:
        bands = _data_bands(file)
        band = source.options.get("band", "1" if len(bands) == 1 else "")
        if band not in map(str, bands):
            raise source.ambiguous(f"has {len(bands)} bands, and one is wanted", "band=1")
        return _lazy_band(file, int(band), source) if lazy else _read_band(file, int(band), source)


def read_bands(source: Source) -> list[tuple[str, Raster]]:
    if suffix_of(source.path) == ZARR:
        return list(zarr.read(source, every=True).items())
    with _open(source) as file:
        if variables := _variables(file):
            return [
                (name, read(replace(source, options=source.options | {"layer": name})))
                for name in variables
            ]
        return [
            (
                file.descriptions[band - 1]
                or (file.count == 1 and file.tags(1).get("NETCDF_VARNAME"))
                or f"band_{band}",
                _lazy_band(file, band, source),
            )
            for band in _data_bands(file)
        ]


def write(raster: Raster, path: Path) -> None:
    write_bands({str(raster.name or path.stem): raster}, path)


def write_bands(layers: Mapping[str, Raster], path: Path) -> None:
    rasters = list(layers.values())
    grid = Grid.of(rasters[0])
    codes = all(raster.dtype == np.uint8 for raster in rasters)
    smooth = all(raster.attrs.get("kind", "continuous") == "continuous" for raster in rasters)
    with rasterio.open(
        path,
        "w",
        driver="COG",
        height=grid.shape[0],
        width=grid.shape[1],
        count=len(rasters),
        crs=grid.crs,
        transform=grid.transform,
        dtype="uint8" if codes else "float32",
        nodata=NO_CODE if codes else np.nan,
        compress="deflate",
        level=1,
        predictor="yes",
        overview_resampling="average" if smooth else "nearest",
        bigtiff="if_safer",
        interleave="band",
        num_threads="all_cpus",
    ) as file:
        file.update_tags(TIFFTAG_SOFTWARE=SOFTWARE)
        for band, (name, raster) in enumerate(layers.items(), start=1):
            values = raster.to_numpy()
            file.write(values if codes else to_float(values, raster.attrs.get("_FillValue")), band)
            file.set_band_description(band, name)
            file.set_band_unit(band, raster.attrs.get("units", ""))
            tags = {TAG + key: value for key, value in raster.attrs.items() if key[0] != "_"}
            file.update_tags(band, **tags)
        if codes and len(rasters) == 1 and not smooth:
            entries = Legend.of(rasters[0]).entries
            file.write_colormap(1, {int(each.value): rgb(each.colour) for each in entries})


def is_ours(path: Path) -> bool:
    """Whether Overbank wrote this file."""
    try:
        with _open(Source(path)) as file:
            return bool(file.tags().get("TIFFTAG_SOFTWARE") == SOFTWARE)
    except FormatError:
        return False


@contextmanager
def _open(source: Source) -> Iterator[DatasetReader]:
    driver = RASTER_DRIVERS.get(source.path.suffix.lower(), "GTiff")
    if driver == "netCDF":
        require_self_contained(source)
    try:
        with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", GDAL_NETCDF_ASSUME_LONGLAT="YES"):
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                file = DatasetReader(source.path.absolute(), driver=[driver])
            with file:
                yield file
    except RasterioError as error:
        raise source.unreadable("a raster", error) from None


def _variables(file: DatasetReader) -> list[str]:
    """Of a NetCDF file with several."""
    return [] if file.count else [name.rpartition(":")[2] for name in file.subdatasets]


def _variable(file: DatasetReader, source: Source) -> DatasetReader:
    if file.count:
        return file
    name = source.choose("variables", _variables(file))
    return DatasetReader(f'NETCDF:"{source.path.absolute()}":{name}', driver=["netCDF"])


def _data_bands(file: DatasetReader) -> Sequence[int]:
    return [band for band in file.indexes if file.colorinterp[band - 1] != ColorInterp.alpha]


def _lazy_band(file: DatasetReader, band: int, source: Source) -> Raster:
    """A band that we wrote needs no tidying, and so can be read a window at a time."""
    plain = file.tags().get("TIFFTAG_SOFTWARE") == SOFTWARE and file.dtypes[band - 1] == "float32"
    plain &= np.isnan(file.nodata or 0) and (file.scales[band - 1], file.offsets[band - 1]) == (
        1,
        0,
    )
    if not plain or not file.crs or source.options or source.around:
        return _read_band(file, band, source)
    require_memory(source.path.name, file.shape, OUTPUT_BYTES_PER_CELL)
    grid = Grid(file.crs, file.transform, file.shape)
    raster = grid.raster(windowed(source, band, file.shape), **_attributes(file, band))
    raster.encoding[TIDY] = True
    return raster


def _read_band(file: DatasetReader, band: int, source: Source) -> Raster:
    if file.transform.is_identity:
        raise FormatError(f"{source.path.name} is not georeferenced: it has no CRS or position")
    if file.transform.b or file.transform.d:
        raise FormatError(f"{source.path.name} is rotated; warp it to a north-up grid first")
    crs = CRS.from_user_input(source.crs(file.crs))
    window = _window(Grid(crs, file.transform, file.shape), source)
    shape = (window.height, window.width)
    require_memory(source.path.name, shape, WORKING_BYTES_PER_CELL)

    transform = file.transform @ Affine.translation(window.col_off, window.row_off)
    stored = file.read(band, window=window)
    values = to_float(stored, file.nodatavals[band - 1])
    if MaskFlags.per_dataset in file.mask_flag_enums[band - 1]:
        values[file.read_masks(band, window=window) == 0] = np.nan

    raster = Grid(crs, transform, shape).raster(values)
    # Applied by `tidy`, once it has looked for untagged fill values.
    scaling = {"scale_factor": file.scales[band - 1], "add_offset": file.offsets[band - 1]}
    raster.attrs = _attributes(file, band) | (scaling if list(scaling.values()) != [1, 0] else {})
    raster.encoding["dtype"] = stored.dtype
    return raster


def _window(whole: Grid, source: Source) -> Window:
    rows, columns = whole.shape
    if source.around is None:
        return Window(0, 0, columns, rows)
    require_overlap(source.path.name, whole, source.around)
    west, south, east, north = transform_bounds(source.around.crs, whole.crs, *source.around.bounds)
    down, across = whole.positions(np.array([west, east]), np.array([south, north]))
    margin = 3  # for interpolation at the edge
    return Window.from_slices(
        (max(int(down.min()) - margin, 0), min(int(down.max()) + margin, rows)),
        (max(int(across.min()) - margin, 0), min(int(across.max()) + margin, columns))
        if west < east
        else (0, columns),
    )


def _attributes(file: DatasetReader, band: int) -> dict[str, Any]:
    attributes = {"units": file.units[band - 1] or ""}
    if file.colorinterp[band - 1] == ColorInterp.palette:
        attributes["kind"] = "categorical"
        attributes["palette"] = json.dumps([colour[:3] for colour in file.colormap(band).values()])
    ours = {key: value for key, value in file.tags(band).items() if key.startswith(TAG)}
    return attributes | {key.removeprefix(TAG): value for key, value in ours.items()}
