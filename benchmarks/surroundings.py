"""Windows of a large DEM, with a coarse copy of it as their surroundings, beside the whole."""

from pathlib import Path

import numpy as np
import pandas as pd
from affine import Affine

from benchmarks.cases import read
from benchmarks.timing import print_table
from overbank.api import Array, Raster, Table
from overbank.api.grid import Grid
from overbank_flood import flow, study

WINDOWS, SIDE = 10, 300
# In km²: the least river that a window is centred on, and the least whose area is compared.
LARGE_RIVER, RIVER = 150, 25


def run(data: Path) -> None:
    table = compared_windows(data / "gauges_uk" / "dem.tif")
    table.loc["mean"] = table.mean()
    rows = table.map("{:.1%}".format).rename_axis("Window").reset_index().to_dict("records")
    print_table("Windows of 15 km, with a copy at 200 m as their surroundings", rows)


def coarsened(dem: Raster, times: int) -> Raster:
    grid, means = Grid.of(dem), dem.coarsen(x=times, y=times, boundary="trim").reduce(np.mean)
    return Grid(grid.crs, grid.transform @ Affine.scale(times), means.shape).raster(means.data)


def compared_windows(path: Path) -> Table:
    dem = read(path)
    wider, areas, classes = coarsened(dem, 4), flow(dem).area.to_numpy(), classes_of(dem)
    corners = np.argwhere(areas[SIDE // 2 : -SIDE // 2, SIDE // 2 : -SIDE // 2] > LARGE_RIVER)
    rows = []
    for top, left in np.random.default_rng(2).choice(corners, WINDOWS):
        window = np.s_[top : top + SIDE, left : left + SIDE]
        true, found = areas[window], flow(dem[window], surroundings=wider).area.to_numpy()
        land, rivers = classes[window] <= 5, true > RIVER
        errors = np.abs(found[rivers] / true[rivers] - 1)
        given, alone = (classes_of(dem[window], each) != classes[window] for each in (wider, None))
        rows.append(
            {
                "Error in the largest area": abs(np.nanmax(found) / np.nanmax(true) - 1),
                "River cells within 15%": np.mean(errors < 0.15),
                "Land reclassed": given[land].mean(),
                "Without surroundings": alone[land].mean(),
            }
        )
    return pd.DataFrame(rows, index=range(1, WINDOWS + 1))


def classes_of(dem: Raster, surroundings: Raster | None = None) -> Array:
    return study(dem, surroundings=surroundings).classes.to_numpy()
