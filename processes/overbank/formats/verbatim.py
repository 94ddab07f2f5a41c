"""Features for an input that is handed back to the user, and so must lose no row and no value."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from overbank.core.columns import is_identifier
from overbank.core.types import Features, Table
from overbank.formats import table
from overbank.formats.layer_names import unused_name
from overbank.formats.points import geometry_of
from overbank.formats.source import Source

WHOLE = r"0|-?[1-9][0-9]{0,17}"
DECIMAL = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
# As floats, which pandas would otherwise use in a column with gaps, long identifiers are rounded.
NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
}


def read_table(source: Source) -> Features:
    """Read a text file or a spreadsheet. Its coordinates stay among its columns."""
    text, is_decimal = table.read_text(source)
    geometry, _ = geometry_of(text, source, is_decimal)
    columns = pd.DataFrame({name: _as_written(text[name]) for name in text})
    return with_geometry(columns, geometry).reset_index(drop=True)


def read_layer(path: str, info: dict[str, Any], **options: Any) -> Features:
    """Read a layer with OGR. Its feature ids become a column, unless they only count the rows."""
    features = gpd.read_file(
        path,
        use_arrow=True,
        fid_as_index=True,
        mixed_offsets_as_utc=False,
        arrow_to_pandas_kwargs={"types_mapper": NULLABLE.get},
        **options,
    )
    ids, name = features.index.to_numpy(np.int64), info["fid_column"] or "fid"
    counted = any(np.array_equal(ids, np.arange(len(ids)) + first) for first in (0, 1))
    if not (counted and name.lower().startswith("fid")) and name not in features:
        features.insert(0, name, ids)
    return with_plain_values(features.reset_index(drop=True))


def normalise(features: Features) -> Features:
    """Keep the index, so that a result lines up with the caller's table. Files have no index, so
    one that has a name is also made a column."""
    if named := [name for name in features.index.names if name and name not in features]:
        unnamed = features.index.set_names([None] * features.index.nlevels)
        features = features.reset_index(named).set_axis(unnamed)
    columns = features.drop(columns=features.active_geometry_name)
    return with_geometry(columns.rename(columns=str), features.geometry.array)


def with_geometry(columns: Table, geometry: Any) -> Features:
    columns = columns.rename(columns={"geometry": unused_name("geometry", columns)})
    features = gpd.GeoDataFrame(columns, geometry=geometry)
    features.attrs = columns.attrs
    return features


def with_plain_values(features: Features) -> Features:
    """Turn to text what no typed column can hold: mixed values, lists, and mixed time zones."""
    objects = (name for name, dtype in features.dtypes.items() if dtype == np.dtype(object))
    kinds = {name: pd.api.types.infer_dtype(features[name]) for name in objects}
    odd = [name for name, kind in kinds.items() if kind in ("mixed", "mixed-integer", "datetime")]
    return features.astype(dict.fromkeys(odd, "str"))


def _as_written(column: pd.Series) -> pd.Series:
    """A column is numbers only if no digit is lost by that: 007 and 12.10 stay text."""
    column = column.mask(column == "")
    present = column.dropna()
    if present.empty or not present.str.fullmatch(DECIMAL).all():
        return column
    if present.str.fullmatch(WHOLE).all():
        return column.astype("int64[pyarrow]").astype("Int64" if column.hasnans else "int64")
    if is_identifier(str(column.name)):
        return column
    written = compute.cast(compute.cast(pa.array(present), pa.float64()), pa.string())
    exact = written.to_pandas().array == present.str.removesuffix(".0").array
    return column.astype("float64[pyarrow]").astype(float) if exact.all() else column
