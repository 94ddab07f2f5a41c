"""The real cases that have a flood extent, and the poorer records that are cut from them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import numpy as np

from overbank.api import Array, Features, Raster
from overbank.api.grid import Grid
from overbank.api.masks import marks, mask
from overbank.formats import features, raster
from overbank.formats.source import Source

NAMES = (
    *("torridge", "tyne", "wear", "essex", "lincolnshire"),
    *("york", "calgary", "muncy", "houston", "beira"),
)
SQUARES = 12
CLUSTER_RADIUS = 2000
CLUSTER_SIZES = (20, 50, 150)


def ignore(note: str) -> None:
    pass


def read(path: Path) -> Raster | Features:
    reader = raster if path.suffix == ".tif" else features
    return reader.normalise(reader.read(Source(path)), ignore)


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def land(self) -> dict[str, Path]:
        """A study's inputs apart from the record. No case is given its `water` or `inflows`."""
        paths = {"dem": self.folder / "dem.tif", "area": self.folder / "area.gpkg"}
        return {name: path for name, path in paths.items() if path.exists()}

    @property
    def floods(self) -> Path:
        return next(self.folder.glob("floods.*"))

    @cached_property
    def dem(self) -> Raster:
        return read(self.land["dem"])

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.dem)

    @cached_property
    def extent(self) -> Array:
        """1 where flooded, 0 where not, and NaN where the case does not say."""
        known = ~np.isnan(self.dem.to_numpy())
        if "area" in self.land:
            known &= mask("area", read(self.land["area"]), self.grid, ignore)
        return np.where(known, marks("floods", read(self.floods), self.grid, ignore), np.nan)

    def erased(self, colour: int) -> tuple[Raster, Array]:
        """The record with its floods wiped from one colour of a chessboard, and those squares."""
        side = np.sqrt(np.count_nonzero(~np.isnan(self.extent)) / SQUARES)
        rows, columns = np.indices(self.grid.shape) // side
        squares = (rows + columns) % 2 == colour
        return self.grid.raster((self.extent * ~squares).astype(np.float32)), squares

    def clustered(self, count: int, seed: int) -> Features:
        """So many flooded cells, as points, from the surroundings of two of them."""
        generator = np.random.default_rng([count, seed])
        cells = np.argwhere(self.extent == 1)
        metres = cells * [sizes.mean() for sizes in reversed(self.grid.cell_size)]
        towns = generator.choice(metres, 2)
        near = np.linalg.norm(metres[:, np.newaxis] - towns, axis=2).min(axis=1) < CLUSTER_RADIUS
        chosen = generator.choice(cells[near], min(count, near.sum()), replace=False)
        points = gpd.points_from_xy(*self.grid.centres(*chosen.T), crs=self.grid.crs)
        return gpd.GeoDataFrame(geometry=points)

    @cached_property
    def records(self) -> dict[str, Raster | Features]:
        erased = {f"erased-{colour}": self.erased(colour)[0] for colour in (0, 1)}
        clustered = {
            f"clustered-{count}-{seed}": self.clustered(count, seed)
            for count in CLUSTER_SIZES
            for seed in (0, 1)
        }
        reports = self.folder / "points.gpkg"
        return erased | clustered | ({"reports": read(reports)} if reports.exists() else {})


def cases(data: Path) -> list[Case]:
    return [Case(data / name) for name in NAMES]
