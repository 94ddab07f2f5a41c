"""Vector files: read with OGR or from a table's coordinates, written as GeoPackage."""

import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.types import Features, Table
from overbank.formats import geojson, table, verbatim
from overbank.formats.layer_names import unused_name
from overbank.formats.points import geometry_of, in_axis_order, to_points
from overbank.formats.sandbox import VECTOR_DRIVERS
from overbank.formats.source import Source
from overbank.formats.suffixes import PARQUET, TABLES
from overbank.formats.text import decode, wrong_encoding
from overbank.formats.wkt import AnyWktCRS

ATTRIBUTES_KEY = "overbank_attributes"
KML_DRAWING = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]
PLACEMARK_ID = "placemark_id"

# pyogrio parses every path as a URL, and so cuts it at these.
URL_MARKS = r"[!;?\t\r\n]"

# These language codes in a .dbf name no encoding: one is unset, and one is the system's default.
UNSTATED_LANGUAGES = (b"\x00", b"\x57")

# Nothing is lost in these cases: ids are read apart, mixed values stay text, and M is not measured.
warnings.filterwarnings(
    "ignore", r"Several features with id|Could not parse column .* as JSON|Measured \(M\) geometry"
)


def read(source: Source) -> Features:
    suffix = source.path.suffix.lower()
    if source.verbatim and suffix in TABLES and suffix not in PARQUET:
        features = verbatim.read_table(source)
    elif suffix in TABLES:
        rows = table.read(source)
        if isinstance(rows, gpd.GeoDataFrame):
            features = rows.set_geometry(in_axis_order(rows.geometry, source))
        elif source.verbatim:
            features = verbatim.with_geometry(rows, geometry_of(rows, source)[0])
        else:
            features = to_points(rows, source)
    else:
        features = _read_layer(source)
        features = features.set_geometry(in_axis_order(features.geometry, source))
    features = verbatim.with_plain_values(features)
    features = features.set_crs(source.crs(features.crs), allow_override=True)
    if (column := source.options.get("column")) is None:
        return features
    shapes = features.active_geometry_name
    if column not in features.columns.drop(shapes):
        columns = ", ".join(features.columns.drop(shapes))
        raise source.ambiguous(f"has no column {column!r}; it has {columns}", "column=COLUMN")
    chosen = features[[column, shapes]]
    chosen.attrs["column"] = column
    return chosen


def first_rows(source: Source, count: int) -> tuple[Table, dict[str, Any]]:
    """Return a vector file's first rows without their shapes, and what OGR says of its layer."""
    with _opened(source) as (path, info, options):
        if not len(info["fields"]):
            return pd.DataFrame(), info
        rows = pyogrio.read_dataframe(path, read_geometry=False, max_features=count, **options)
    return _without_drawing(rows, info), info


def normalise(features: Features, note: Note) -> Features:
    placed = features[_placed(features)]
    if dropped := len(features) - len(placed):
        note(f"{dropped:,} of {len(features):,} rows have no coordinates; dropped.")
    if placed.active_geometry_name != "geometry":
        placed = placed.drop(columns="geometry", errors="ignore").rename_geometry("geometry")
    return table.normalise(placed, note)


def normalise_verbatim(features: Features) -> Features:
    _placed(features)
    return verbatim.normalise(features)


def write(features: Features, path: Path) -> None:
    target = io.BytesIO() if re.search(URL_MARKS, str(path.absolute())) else path.absolute()
    metadata = {ATTRIBUTES_KEY: json.dumps(features.attrs)}
    features = features.set_crs(features.crs and AnyWktCRS(features.crs), allow_override=True)
    # A GeoPackage's names ignore case, and two of its columns are its own.
    names: list[str] = []
    for name in features.columns:
        names.append(unused_name(str(name), names))
    own = {"FID": unused_name("fid", names), "GEOMETRY_NAME": unused_name("geom", names)}
    shapes = names[features.columns.get_loc(features.active_geometry_name)]
    pyogrio.write_dataframe(
        verbatim.with_plain_values(features.set_axis(names, axis=1).set_geometry(shapes)),
        target,
        path.stem,
        "GPKG",
        layer_metadata=metadata,
        layer_options=own,
        use_arrow=True,
    )
    if isinstance(target, io.BytesIO):
        path.write_bytes(target.getbuffer())


def _placed(features: Features) -> pd.Series:
    """Return which rows have coordinates, and refuse the features if none can be placed."""
    if features.active_geometry_name is None:
        raise FormatError("it has no geometry column")
    if features.crs is None:
        raise FormatError("it has no coordinate reference system (CRS); use .set_crs")
    # A shape that is missing or empty has NaN for its bounds.
    placed = np.isfinite(features.geometry.bounds).all(axis=1)
    if not placed.any():
        raise FormatError("it holds no feature with coordinates")
    return placed


@contextmanager
def _opened(source: Source) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Yield the path that OGR opens, what it says of the layer, and the options to read it with."""
    _require_index(source)
    path = str(source.path.absolute())
    path = f"/vsicached?file={quote(path)}" if re.search(URL_MARKS, path) else path
    encoding = source.options.get("encoding") or _dbf_encoding(source)
    # Under its usual name, a placemark's own id would displace a column named id.
    pyogrio.set_gdal_config_options({"LIBKML_ID_FIELD": PLACEMARK_ID})
    try:
        layer = _chosen_layer(source, path)
        info = pyogrio.read_info(path, layer=layer, encoding=encoding)
        if info["driver"] not in VECTOR_DRIVERS:
            raise FormatError(
                f"{source.path.name} is in the {info['driver']} format, which is not accepted"
            )
        yield path, info, {"layer": layer, "encoding": encoding}
    except (DataSourceError, DataLayerError, ValueError, LookupError) as error:
        if "encoding" in source.options and isinstance(error, UnicodeError | LookupError):
            raise wrong_encoding(source.path, encoding) from None
        raise source.unreadable("vector features", error) from None
    finally:
        pyogrio.set_gdal_config_options({"LIBKML_ID_FIELD": None})


def _chosen_layer(source: Source, path: str) -> str | None:
    """GeoJSON has only one layer, and GDAL would parse the whole file to list it."""
    if source.path.suffix.lower() == ".geojson" and "layer" not in source.options:
        return None
    return source.choose("layers", [name for name, shapes in pyogrio.list_layers(path) if shapes])


def _require_index(source: Source) -> None:
    endings = {path.suffix.lower() for path in source.files()}
    if source.path.suffix.lower() == ".shp" and ".shx" not in endings:
        lacking = ", ".join(end for end in (".shx", ".dbf", ".prj") if end not in endings)
        raise FormatError(
            f"{source.path.name} is only one part of a shapefile. Give the other files of the "
            f"same name with it: {lacking}."
        )


def _read_layer(source: Source) -> Features:
    if source.path.suffix.lower() in (".geojson", ".json"):
        source.require_room(geojson.BYTES_PER_BYTE * source.path.stat().st_size)
    with _opened(source) as (path, info, options):
        if source.verbatim:
            features = verbatim.read_layer(source, path, info, **options)
        else:
            # Arrow is three times as fast, but reads dates, text and curves in other ways.
            numbers = set(info["dtypes"]) <= {"int64", "float32", "float64"}
            plain = info["driver"] == "GPKG" and info["geometry_type"] == "Point" and numbers
            features = gpd.read_file(
                path, force_2d=not plain, use_arrow=plain, on_invalid="fix", **options
            )
        if info["driver"] == "ESRIJSON" or (info["driver"] == "GeoJSON" and not source.verbatim):
            geojson.require_every_feature(source, len(features))
        attributes = json.loads((info["layer_metadata"] or {}).get(ATTRIBUTES_KEY, "{}"))
    features = _without_drawing(features, info)
    if ("KML" in info["driver"] or "decimal" in source.options) and not source.verbatim:
        # Most programs write every value in KML as text, and some do so in other formats.
        text = features.select_dtypes("str").fillna("")
        features = features.assign(**table.parsed(text, table.stated_marks(source) or {".": True}))
    features.attrs = attributes
    return features


def _without_drawing(rows: Table, info: dict[str, Any]) -> Table:
    if "KML" not in info["driver"]:
        return rows
    rows = rows.drop(columns=KML_DRAWING, errors="ignore").dropna(axis=1, how="all")
    return rows if "id" in map(str.lower, rows) else rows.rename(columns={PLACEMARK_ID: "id"})


def _dbf_encoding(source: Source) -> str | None:
    """Guess the encoding of a shapefile's text, or return None if the shapefile states it."""
    files = {path.suffix.lower(): path for path in source.files()}
    if source.path.suffix.lower() != ".shp" or ".dbf" not in files or ".cpg" in files:
        return None
    data = files[".dbf"].read_bytes()
    records = data[int.from_bytes(data[8:10], "little") :]
    return decode(records)[1] if data[29:30] in UNSTATED_LANGUAGES else None
