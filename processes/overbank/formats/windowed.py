"""A GeoTIFF's band as an array that is read only where it is indexed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from xarray.backends import BackendArray
from xarray.core import indexing

from overbank.core.errors import InputError
from overbank.core.types import Array
from overbank.formats.source import Source


def windowed(source: Source, band: int, shape: tuple[int, int]) -> Any:
    return indexing.LazilyIndexedArray(_Band(source, band, shape))


@dataclass
class _Band(BackendArray):
    source: Source
    band: int
    shape: tuple[int, int]
    dtype = np.dtype(np.float32)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, Any]) -> Array:
        wanted = [np.arange(size)[part] for size, part in zip(self.shape, key, strict=True)]
        if not all(each.size for each in wanted):
            return np.empty(np.broadcast_to(0, self.shape)[key].shape, self.dtype)
        window = tuple((int(each.min()), int(each.max()) + 1) for each in wanted)
        # Small windows are already read by many threads at once. A large one can use every core.
        threads = {"num_threads": "all_cpus"} if wanted[0].size * wanted[1].size > 2**20 else {}
        try:
            # Opened anew each time, as threads cannot share a file and GDAL would cache it all.
            with rasterio.open(self.source.path.absolute(), driver="GTiff", **threads) as file:
                values = file.read(self.band, window=window)
        except RasterioError as error:
            raise InputError("stack", str(self.source.unreadable("a raster", error))) from None
        return np.asarray(
            values[
                tuple(
                    slice(None, None, part.step) if isinstance(part, slice) else 0 for part in key
                )
            ]
        )
