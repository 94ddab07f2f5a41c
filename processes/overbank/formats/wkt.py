"""Writing a CRS that the older standards lack, such as a rotated pole or a 3D projection."""

from contextlib import suppress
from typing import Any

from pyproj import CRS
from pyproj.exceptions import CRSError

from overbank.core.errors import OverbankError

# These parts of a CRS may be of any length, and do not define it.
REMARKS = ("remarks", "usages", "scope", "area", "bbox")


def short_wkt(wkt: str, most_bytes: int) -> str:
    """The first spelling that fits and loses nothing. Esri's own is preferred, for ArcGIS."""
    crs = CRS(wkt)
    bare = CRS({key: part for key, part in crs.to_json_dict().items() if key not in REMARKS})
    for dialect in ("WKT1_ESRI", "WKT2_2019", "WKT1_GDAL"):
        with suppress(CRSError):
            short = bare.to_wkt(dialect)
            if len(short.encode()) <= most_bytes and crs.equals(short, ignore_axis_order=True):
                return short
    raise OverbankError(f"a GeoTIFF cannot hold the CRS {crs.name}; warp the inputs to another")


class AnyWktCRS(CRS):
    """pyogrio asks for WKT 1, in which not every CRS can be written. GDAL takes WKT 2 as well."""

    def to_wkt(self, *version: Any, **options: Any) -> str:
        try:
            return super().to_wkt(*version, **options)
        except CRSError:
            return super().to_wkt()
