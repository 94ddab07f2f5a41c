"""Keeping a stranger's file from making GDAL read any other, here or on the network."""

import os

from overbank.formats.source import FormatError, Source

# None of these is a way to name another file or host, as VRT is.
RASTER_DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".asc": "AAIGrid",
    ".hgt": "SRTMHGT",
    ".nc": "netCDF",
}
VECTOR_DRIVERS = ["GPKG", "GeoJSON", "ESRIJSON", "ESRI Shapefile", "KML", "LIBKML", "FlatGeobuf"]


def confine_gdal() -> None:
    """For the rest of this process: OGR has no other driver, and GDAL has no network.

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
    """NetCDF-4 is HDF5, whose arrays may lie in any other file."""
    import h5py

    def is_outside(name: str, link: object) -> bool | None:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        stored_outside = isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)
        return bool(item is None or stored_outside) or None

    if h5py.is_hdf5(source.path):
        try:
            with h5py.File(source.path, locking=False) as file:
                outside = file.visititems_links(is_outside)
        except (OSError, KeyError, RuntimeError) as error:
            raise source.unreadable("a raster", error) from None
        if outside:
            raise FormatError(f"{source.path.name} refers to other files, which is not accepted")
