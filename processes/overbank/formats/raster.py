"""Raster files: read with GDAL, written as cloud-optimized GeoTIFF."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from overbank.core.align import cells_over
from overbank.core.errors import FormatError
from overbank.core.grid import NO_CODE, Grid
from overbank.core.legend import Legend, rgb
from overbank.core.memory import require_memory
from overbank.core.types import Raster
from overbank.formats import ascii_grid
from overbank.formats.lazy_rasters import WORKING_BYTES_PER_CELL
from overbank.formats.raster_values import (
    HAS_NO_DATA_TAG,
    NORMALISED,
    normalise,
    to_float,
    unrotated,
)
from overbank.formats.sandbox import RASTER_DRIVERS
from overbank.formats.source import Source
from overbank.formats.suffixes import CF, suffix_of
from overbank.formats.windowed import windowed

__all__ = ["normalise", "read", "read_bands", "write", "write_bands"]

# A stack that is read a window at a time needs memory only for the output made from it.
OUTPUT_BYTES_PER_CELL = 5

SOFTWARE = "Overbank"
TAG = "overbank_"


def read(source: Source, *, lazy: bool = False) -> Raster:
    if suffix_of(source.path) in CF:
        from overbank.formats import cf

        return cf.read(source)
    with _open(source) as file:
        bands = _data_bands(file)
        band = source.options.get("band", "1" if len(bands) == 1 else "")
        if band not in map(str, bands):
            raise source.ambiguous(f"has {len(bands)} bands, and one is wanted", "band=1")
        return _lazy_band(file, int(band), source) if lazy else _read_band(file, int(band), source)


def read_bands(source: Source) -> list[tuple[str, Raster]]:
    if suffix_of(source.path) in CF:
        from overbank.formats import cf

        return cf.read_bands(source)
    with _open(source) as file:
        return [
            (file.descriptions[band - 1] or f"band_{band}", _lazy_band(file, band, source))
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


@contextmanager
def _open(source: Source) -> Iterator[DatasetReader]:
    driver = RASTER_DRIVERS.get(source.path.suffix.lower(), "GTiff")
    options = ascii_grid.open_options(source) if driver == "AAIGrid" else {}
    try:
        with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"):
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                file = DatasetReader(source.path.absolute(), driver=[driver], **options)
            with file:
                yield file
    except RasterioError as error:
        raise source.unreadable("a raster", error) from None


def _data_bands(file: DatasetReader) -> Sequence[int]:
    return [band for band in file.indexes if file.colorinterp[band - 1] != ColorInterp.alpha]


def _lazy_band(file: DatasetReader, band: int, source: Source) -> Raster:
    """Open a band lazily if Overbank wrote it, since it then needs no normalising."""
    plain = file.tags().get("TIFFTAG_SOFTWARE") == SOFTWARE and file.dtypes[band - 1] == "float32"
    plain &= np.isnan(file.nodata or 0) and (file.scales[band - 1], file.offsets[band - 1]) == (
        1,
        0,
    )
    plain &= (
        file.mask_flag_enums[band - 1] == [MaskFlags.nodata]
        and len(_data_bands(file)) == file.count
    )
    if not plain or not file.crs or source.options or source.around:
        return _read_band(file, band, source)
    require_memory(source.path.name, file.shape, OUTPUT_BYTES_PER_CELL)
    grid = Grid(file.crs, file.transform, file.shape)
    raster = grid.raster(windowed(source, band, file.shape), **_attributes(file, band))
    raster.encoding[NORMALISED] = True
    return raster


def _read_band(file: DatasetReader, band: int, source: Source) -> Raster:
    if file.transform.is_identity:
        raise FormatError(f"{source.path.name} is not georeferenced: it has no CRS or position")
    transform = unrotated(source.path.name, file.transform, file.shape)
    grid = Grid(CRS.from_user_input(source.crs(file.crs)), transform, file.shape)
    cells = slice(0, file.height), slice(0, file.width)
    if source.around is not None:
        cells = cells_over(source.path.name, grid, source.around)
    grid, window = grid.part(*cells), Window.from_slices(*cells)
    require_memory(source.path.name, grid.shape, WORKING_BYTES_PER_CELL)

    stored = file.read(band, window=window)
    values = to_float(stored, file.nodatavals[band - 1])
    flags = set(file.mask_flag_enums[band - 1])
    if flags <= {MaskFlags.per_dataset}:
        values[file.read_masks(band, window=window) == 0] = np.nan
    # GDAL makes a mask of an alpha band only if that holds unsigned integers.
    for alpha in set(file.indexes) - set(_data_bands(file)):
        values[~(file.read(alpha, window=window) > 0)] = np.nan

    raster = grid.raster(values)
    # Applied by `normalise`, once it has looked for untagged fill values.
    scaling = {"scale_factor": file.scales[band - 1], "add_offset": file.offsets[band - 1]}
    raster.attrs = _attributes(file, band) | (scaling if list(scaling.values()) != [1, 0] else {})
    raster.encoding |= {"dtype": stored.dtype, HAS_NO_DATA_TAG: MaskFlags.all_valid not in flags}
    return raster


def _attributes(file: DatasetReader, band: int) -> dict[str, Any]:
    tags = {key.lower(): value for key, value in file.tags(band).items()}
    attributes = {key: tags[key] for key in ("positive",) if key in tags}
    attributes["units"] = file.units[band - 1] or tags.get("units", "")
    if file.colorinterp[band - 1] == ColorInterp.palette:
        attributes["kind"] = "categorical"
        attributes["palette"] = json.dumps([colour[:3] for colour in file.colormap(band).values()])
    ours = {key: value for key, value in file.tags(band).items() if key.startswith(TAG)}
    return attributes | {key.removeprefix(TAG): value for key, value in ours.items()}
