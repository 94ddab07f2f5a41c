"""Vector files: read with OGR or from a table's coordinates, written as GeoPackage."""

import io
import json
import re
from pathlib import Path
from urllib.parse import quote

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.types import Features
from overbank.formats import table
from overbank.formats.points import to_points
from overbank.formats.sandbox import VECTOR_DRIVERS
from overbank.formats.source import Source
from overbank.formats.suffixes import TABLES
from overbank.formats.text import decode

ATTRIBUTES_KEY = "overbank_attributes"
KML_DRAWING = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]

# pyogrio parses every path as a URL, and so cuts it at these.
URL_MARKS = r"[!;?\t\r\n]"

# These language codes in a .dbf name no encoding: one is unset, and one is the system's default.
UNSTATED_LANGUAGES = (b"\x00", b"\x57")


def read(source: Source) -> Features:
    if source.path.suffix.lower() in TABLES:
        rows = table.read(source)
        placed = isinstance(rows, gpd.GeoDataFrame)
        features = rows if placed else to_points(rows, source)
    else:
        try:
            features = _read_layer(source)
        except (DataSourceError, DataLayerError, ValueError, LookupError) as error:
            raise source.unreadable("vector features", error) from None
    features = features.set_crs(source.crs(features.crs), allow_override=True)
    if (column := source.options.get("column")) is None:
        return features
    if column not in features:
        columns = ", ".join(features.columns.drop("geometry"))
        raise FormatError(f"{source.path.name} has no column {column!r}; it has {columns}")
    chosen = features[[column, "geometry"]]
    chosen.attrs["column"] = column
    return chosen


def normalise(features: Features, note: Note) -> Features:
    if features.active_geometry_name is None:
        raise FormatError("it has no geometry column")
    if features.crs is None:
        raise FormatError("it has no coordinate reference system (CRS); use .set_crs")
    placed = features[~(features.geometry.isna() | features.geometry.is_empty)]
    if placed.empty:
        raise FormatError("it holds no feature with coordinates")
    if dropped := len(features) - len(placed):
        note(f"{dropped:,} of {len(features):,} rows have no coordinates; dropped.")
    if placed.active_geometry_name != "geometry":
        placed = placed.drop(columns="geometry", errors="ignore").rename_geometry("geometry")
    return table.normalise(placed, note)


def write(features: Features, path: Path) -> None:
    target = io.BytesIO() if re.search(URL_MARKS, str(path.absolute())) else path.absolute()
    metadata = {ATTRIBUTES_KEY: json.dumps(features.attrs)}
    pyogrio.write_dataframe(features, target, path.stem, "GPKG", layer_metadata=metadata)
    if isinstance(target, io.BytesIO):
        path.write_bytes(target.getbuffer())


def _read_layer(source: Source) -> Features:
    path = str(source.path.absolute())
    path = f"/vsicached?file={quote(path)}" if re.search(URL_MARKS, path) else path
    with_geometry = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    layer = source.choose("layers", with_geometry)
    encoding = source.options.get("encoding") or _dbf_encoding(source)
    info = pyogrio.read_info(path, layer=layer, encoding=encoding)
    if info["driver"] not in VECTOR_DRIVERS:
        raise FormatError(
            f"{source.path.name} is in the {info['driver']} format, which is not accepted"
        )
    features = gpd.read_file(path, layer=layer, encoding=encoding, force_2d=True, on_invalid="fix")
    if info["driver"] == "GeoJSON":
        _require_every_feature(source, len(features))
    if "KML" in info["driver"]:
        features = features.drop(columns=KML_DRAWING, errors="ignore").dropna(axis=1, how="all")
    features.attrs = json.loads((info["layer_metadata"] or {}).get(ATTRIBUTES_KEY, "{}"))
    return features


def _require_every_feature(source: Source, read: int) -> None:
    """Refuse GeoJSON if GDAL silently skipped members whose type is not exactly Feature."""
    data = source.path.read_bytes()
    if data.count(b'"geometry"') > read:
        members = json.loads(decode(data)[0], strict=False).get("features") or ()
        if len(members) > read:
            raise FormatError(
                f"{len(members) - read:,} of the {len(members):,} features in {source.path.name} "
                'cannot be read. Each must have "type": "Feature", spelled just so.'
            )


def _dbf_encoding(source: Source) -> str | None:
    """Guess the encoding of a shapefile's text, or return None if the shapefile states it."""
    files = {path.suffix.lower(): path for path in source.files()}
    if source.path.suffix.lower() != ".shp" or ".dbf" not in files or ".cpg" in files:
        return None
    data = files[".dbf"].read_bytes()
    records = data[int.from_bytes(data[8:10], "little") :]
    return decode(records)[1] if data[29:30] in UNSTATED_LANGUAGES else None
