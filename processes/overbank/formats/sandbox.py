"""Stopping a client's file from making GDAL read other files, on this machine or the network."""

import os

from overbank.core.errors import FormatError
from overbank.formats.source import Source

# Unlike VRT, none of these formats can refer to another file or host.
RASTER_DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".asc": "AAIGrid",
    ".hgt": "SRTMHGT",
}
VECTOR_DRIVERS = [
    *("GPKG", "GeoJSON", "ESRIJSON", "ESRI Shapefile", "KML", "LIBKML", "FlatGeobuf"),
    "OpenFileGDB",
]


def confine_gdal() -> None:
    """For the rest of this process, disable GDAL's network access and OGR's other drivers.

    pyogrio cannot be told which drivers to try, and even GeoJSON will fetch a CRS from a link.
    """
    import pyogrio

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["GDAL_HTTP_PROXY"] = "none://"
    others = set(pyogrio.list_drivers()) - {*VECTOR_DRIVERS, *RASTER_DRIVERS.values(), "MEM"}
    pyogrio.set_gdal_config_options({"GDAL_SKIP": ",".join(sorted(others))})
    pyogrio._ogr._register_drivers()


def require_self_contained(source: Source) -> None:
    """Refuse a NetCDF-4 file that keeps arrays in other files, as HDF5 allows."""
    import h5py

    def is_outside(name: str, link: object) -> bool | None:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        stored_outside = isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)
        return bool(item is None or stored_outside) or None

    with h5py.File(source.path, locking=False) as file:
        if file.visititems_links(is_outside):
            raise FormatError(f"{source.path.name} refers to other files, which is not accepted")
