"""Vector files: read with OGR or from a table's coordinates, written as GeoPackage."""

import json
from pathlib import Path

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from overbank.api.context import Note
from overbank.api.types import Features
from overbank.formats import table
from overbank.formats.confinement import VECTOR_DRIVERS
from overbank.formats.points import to_points
from overbank.formats.source import FormatError, Source
from overbank.formats.suffixes import TABLES

ATTRIBUTES_KEY = "overbank_attributes"
KML_DRAWING = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]


def read(source: Source) -> Features:
    if source.path.suffix.lower() in TABLES:
        rows = table.read(source)
        placed = isinstance(rows, gpd.GeoDataFrame)
        features = rows if placed else to_points(rows, source)
    else:
        try:
            features = _read_layer(source)
        except (DataSourceError, DataLayerError, ValueError) as error:
            raise source.unreadable("vector features", error) from None
    features = features.set_crs(source.crs(features.crs), allow_override=True)
    if (column := source.options.get("column")) is None:
        return features
    if column not in features:
        columns = ", ".join(features.columns.drop("geometry"))
        raise FormatError(f"{source.path.name} has no column {column!r}; it has {columns}")
    return features[[column, "geometry"]]


def tidy(features: Features, note: Note) -> Features:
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
    return table.tidy(placed, note)


def write(features: Features, path: Path) -> None:
    pyogrio.write_dataframe(
        features, path, layer_metadata={ATTRIBUTES_KEY: json.dumps(features.attrs)}
    )


def _read_layer(source: Source) -> Features:
    path = source.path.absolute()
    with_geometry = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    layer = source.choose("layers", with_geometry)
    info = pyogrio.read_info(path, layer=layer)
    if info["driver"] not in VECTOR_DRIVERS:
        raise FormatError(f"{path.name} is in the {info['driver']} format, which is not accepted")
    features = gpd.read_file(path, layer=layer, force_2d=True, on_invalid="fix")
    if "KML" in info["driver"]:
        features = features.drop(columns=KML_DRAWING, errors="ignore").dropna(axis=1, how="all")
    features.attrs = json.loads((info["layer_metadata"] or {}).get(ATTRIBUTES_KEY, "{}"))
    return features
