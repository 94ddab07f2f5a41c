"""pygeoapi's providers for a stored result, which each is given as its `data`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely
import xarray as xr
from affine import Affine
from pygeoapi.provider.base import BaseProvider, ProviderItemNotFoundError
from rasterio.crs import CRS
from rasterio.warp import transform_bounds

from overbank import formats
from overbank.api import InputError, Stack
from overbank.api.grid import Grid
from overbank.api.types import STACK
from overbank.formats.raster_values import to_float
from overbank.server.collections.drawing import picture
from overbank.server.collections.results import Placed

MOST_CELLS, MOST_AS_JSON, MOST_PIXELS = 100_000_000, 1_000_000, 4096
DEGREES = "OGC:CRS84"


class Coverage(BaseProvider):  # type: ignore[misc]
    """Cut by bbox or subset on the result's own grid, and never resampled."""

    def __init__(self, definition: dict[str, Any]) -> None:
        super().__init__(definition)
        self.result: Placed = self.data
        about = self.result.about
        assert about.bounds
        assert about.shape
        (west, south, east, north), (rows, columns) = about.bounds, about.shape
        steps = {"resx": ((east - west) % 360 or 360) / columns, "resy": (north - south) / rows}
        self._coverage_properties = {"width": columns, "height": rows} | steps
        self.axes = ["Lon", "Lat", "x", "y"]
        self._fields = {
            name: {"type": "number", "title": name, "x-ogc-unit": layer.get("units", "")}
            for name, layer in about.layers.items()
        }

    def query(
        self,
        bbox: Sequence[float],
        format_: str,
        bbox_crs: str = DEGREES,
        properties: Sequence[str] = (),
        subsets: Mapping[str, Sequence[float]] | None = None,
        **_: Any,
    ) -> bytes | dict[str, Any]:
        rasters = {name: self.result.raster(name) for name in properties or self.fields}
        grid = Grid.of(next(iter(rasters.values())))
        window = _window(grid, self._boxes(grid, bbox, bbox_crs, subsets or {}))
        shape = window[0].stop - window[0].start, window[1].stop - window[1].start
        most = MOST_AS_JSON if format_ == "json" else MOST_CELLS
        if shape[0] * shape[1] * len(rasters) > most:
            raise InputError("bbox", f"this is over the limit of {most:,} values; choose less")
        shift = Affine.translation(window[1].start, window[0].start)
        part = Grid(grid.crs, grid.transform @ shift, shape)
        cut = xr.Dataset(
            {
                name: part.raster(each.variable[window].to_numpy(), **each.attrs)
                for name, each in rasters.items()
            }
        )
        if format_ == "json":
            return _coverage_json(cut)
        with self.result.store.shelf.draft() as folder:
            formats.write(cut, STACK, folder / "coverage.tif")
            return (folder / "coverage.tif").read_bytes()

    def _boxes(
        self, grid: Grid, bbox: Sequence[float], crs: str, subsets: Mapping[str, Sequence[Any]]
    ) -> list[Sequence[float]]:
        """Each thing that limits the area, as a box in the grid's own CRS."""
        boxes = [transform_bounds(crs, grid.crs, *bbox)] if bbox else []
        for axes, whole, own in (
            (("Lon", "Lat"), self.result.about.bounds or (), DEGREES),
            (("x", "y"), grid.bounds, grid.crs),
        ):
            if set(axes) & set(subsets):
                x, y = (subsets.get(axis, whole[place::2]) for place, axis in enumerate(axes))
                if not all(isinstance(each, int | float) for each in (*x, *y)):
                    raise InputError("subset", "give numbers, as in Lat(50.1:50.2)")
                boxes.append(transform_bounds(own, grid.crs, min(x), min(y), max(x), max(y)))
        return boxes


class Map(BaseProvider):  # type: ignore[misc]
    def query(
        self, bbox: Sequence[float], crs: str, width: int, height: int, style: str | None, **_: Any
    ) -> bytes:
        """`style` is the layer."""
        west, south, east, north = bbox
        if not (0 < width <= MOST_PIXELS and 0 < height <= MOST_PIXELS):
            raise InputError("width", f"a map's sides are from 1 to {MOST_PIXELS:,} pixels")
        if not (west < east and south < north and np.isfinite(bbox).all()):
            raise InputError("bbox", "give west, south, east and north, with some area between")
        bounds = west, south, east, north
        return picture(
            self.data, self.data.layer(style), bounds, CRS.from_user_input(crs), width, height
        )


class Items(BaseProvider):  # type: ignore[misc]
    def __init__(self, definition: dict[str, Any]) -> None:
        super().__init__(definition)
        self.features = self.data.open().to_crs(DEGREES)
        kinds = {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}
        columns = self.features.dtypes.drop("geometry").items()
        self._fields = {name: {"type": kinds.get(dtype.kind, "string")} for name, dtype in columns}

    def query(
        self,
        offset: int,
        limit: int,
        resulttype: str,
        bbox: Sequence[float],
        properties: Sequence[tuple[str, str]],
        sortby: Sequence[Mapping[str, str]],
        select_properties: Sequence[str],
        skip_geometry: bool,
        **_: Any,
    ) -> dict[str, Any]:
        found = (
            self.features[self.features.intersects(shapely.box(*bbox))] if bbox else self.features
        )
        for name, text in properties:
            found = found[found[name].astype(str).str.removesuffix(".0") == text.removesuffix(".0")]
        for order in reversed(sortby):
            found = found.sort_values(
                order["property"], ascending=order["order"] == "+", kind="stable"
            )
        page = found.iloc[offset : offset + limit * (resulttype != "hits")]
        features = _geojson(page[[*select_properties, "geometry"]] if select_properties else page)
        features = [each | {"geometry": None} for each in features] if skip_geometry else features
        counts = {"numberMatched": len(found), "numberReturned": len(page)}
        return {"type": "FeatureCollection", "features": features} | counts

    def get(self, identifier: str, **_: Any) -> dict[str, Any]:
        for feature in _geojson(self.features[self.features.index.astype(str) == identifier]):
            return feature
        raise ProviderItemNotFoundError


def _geojson(features: Any) -> list[dict[str, Any]]:
    return list(json.loads(features.to_json(default=str))["features"]) if len(features) else []


def _window(grid: Grid, boxes: Sequence[Sequence[float]]) -> tuple[slice, slice]:
    """The cells that touch all the boxes."""
    wests, souths, easts, norths = np.array([grid.bounds, *boxes]).T
    box = np.array([[wests.max(), easts.min()], [norths.min(), souths.max()]])
    if not (box[0, 0] <= box[0, 1] and box[1, 1] <= box[1, 0]):
        raise InputError("bbox", "it does not overlap the coverage")
    spans = []
    for (first, last), size in zip(
        np.round(grid.positions(*box), 6) + 0.5, grid.shape, strict=True
    ):
        start = min(int(first), size - 1)
        spans.append(slice(start, max(int(np.ceil(last)), start + 1)))
    return spans[0], spans[1]


def _coverage_json(stack: Stack) -> dict[str, Any]:
    crs, axes = Grid.of(stack).crs, {name: stack[name].to_numpy().tolist() for name in "xy"}
    system = {"type": "GeographicCRS" if crs.is_geographic else "ProjectedCRS", "wkt": crs.to_wkt()}
    if code := crs.to_epsg():
        system["id"] = f"http://www.opengis.net/def/crs/EPSG/0/{code}"
    domain = {
        "type": "Domain",
        "domainType": "Grid",
        "axes": {name: {"values": values} for name, values in axes.items()},
        "referencing": [
            {"coordinates": ["y", "x"] if crs.is_geographic else ["x", "y"], "system": system}
        ],
    }
    parameters: dict[Any, Any] = {}
    ranges: dict[Any, dict[str, Any]] = {}
    for name, layer in stack.data_vars.items():
        values = to_float(layer.to_numpy(), layer.attrs.get("_FillValue")).ravel()
        parameters[name] = {"type": "Parameter", "observedProperty": {"label": {"en": name}}}
        ranges[name] = {"type": "NdArray", "dataType": "float", "axisNames": ["y", "x"]}
        ranges[name] |= {
            "shape": layer.shape,
            "values": np.ma.masked_invalid(values).tolist(),
        }
    return {"type": "Coverage", "domain": domain, "parameters": parameters, "ranges": ranges}
