"""Where a job's map lies, in degrees and in its own coordinate system."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow.parquet as pq
import pyproj

from overbank.core.grid import Bounds, Grid, from_degrees
from overbank.server.collections import boxes
from overbank.server.collections.data import CollectionData
from overbank.store.windows import closing_if_lost, kept_open

AROUND_FEATURES = 0.05
"""In degrees. A map of features reaches this far beyond them."""
LATTICE = 33


@dataclass(frozen=True)
class Extent:
    bounds: Bounds
    """In degrees. Across the antimeridian, its east edge is beyond 180°."""
    crs: pyproj.CRS
    cell_size: float
    """In the units of the CRS. For features it is 1."""

    @classmethod
    def of(cls, result: CollectionData) -> Self:
        bounds = boxes.unwrapped(result.bounds, boxes.DEGREES)
        if result.about.layers:
            with closing_if_lost():
                grid = Grid.of(kept_open(result.store, result.stored))
            return cls(bounds, pyproj.CRS(grid.crs), grid.transform.a)
        about = json.loads(pq.read_schema(result.store.own_file(result.stored)).metadata[b"geo"])
        crs = pyproj.CRS(about["columns"][about["primary_column"]]["crs"])
        west, south, east, north = np.add(bounds, AROUND_FEATURES * np.array([-1, -1, 1, 1]))
        return cls((west, max(south, -90), east, min(north, 90)), crs, 1)

    @property
    def middle(self) -> tuple[float, float]:
        return self.places(1)[0]

    def places(self, side: int) -> list[tuple[float, float]]:
        """The longitudes and latitudes of an even spread of places, from the middle outwards."""
        west, south, east, north = self.bounds
        shares = sorted((np.arange(side) + 0.5) / side, key=lambda share: abs(share - 0.5))
        return [
            (float(west + (east - west) * x + 180) % 360 - 180, float(south + (north - south) * y))
            for y in shares
            for x in shares
        ]

    def holds(self, longitude: float, latitude: float) -> bool:
        west, south, east, north = self.bounds
        return bool(south <= latitude <= north and (longitude - west) % 360 <= east - west)

    def from_degrees(self, longitude: Any, latitude: Any) -> tuple[Any, Any]:
        x, y = from_degrees(self.crs.to_wkt()).transform(longitude, latitude)
        return x, y

    def to_degrees(self, x: float, y: float) -> tuple[float, float]:
        longitude, latitude = from_degrees(self.crs.to_wkt()).transform(x, y, direction="INVERSE")
        return longitude, latitude

    def lattice(self) -> dict[str, Any] | None:
        """Eastings and northings across the map, between which a page can interpolate."""
        if not self.crs.is_projected:
            return None
        west, south, east, north = self.bounds
        axes = np.linspace(west, east, LATTICE), np.linspace(south, north, LATTICE)
        x, y = np.round(self.from_degrees(*np.meshgrid(*axes)), 2)
        about = {"name": self.crs.name, "cellSize": self.cell_size, "bbox": self.bounds}
        return about | {"x": x.tolist(), "y": y.tolist()} if np.isfinite([x, y]).all() else None
