"""Shapes from WKB and WKT. Shapely has no arcs, so GDAL draws any as short straight segments."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyogrio
import shapely

from overbank.core.types import Array


def from_wkb(shapes: Array) -> Array:
    """Return each shape, or None for one that cannot be read."""
    try:
        return np.asarray(shapely.from_wkb(shapes, on_invalid="fix"))
    except NotImplementedError:
        return _through_gdal(shapes, [], "SELECT * FROM shapes")


def from_wkt(shapes: Array) -> Array:
    """Return each shape, or None for one that cannot be read."""
    try:
        return np.asarray(shapely.from_wkt(shapes, on_invalid="ignore"))
    except NotImplementedError:
        return _through_gdal(None, [shapes], "SELECT CAST(wkt AS GEOMETRY) FROM shapes")


def _through_gdal(wkb: Array | None, wkt: list[Array], query: str) -> Array:
    with TemporaryDirectory() as folder:
        path, fields = Path(folder, "shapes.gpkg"), ["wkt"] * len(wkt)
        kind = None if wkb is None else "Unknown"
        pyogrio.raw.write(path, wkb, wkt, fields, geometry_type=kind, crs="EPSG:4326")
        _, _, straight, _ = pyogrio.raw.read(path, sql=query, sql_dialect="OGRSQL")
    return from_wkb(straight)
