"""Whether the flow chain's time and memory per cell hold as the grid grows."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.grids import dems, in_metres
from benchmarks.timing import print_table, race
from overbank.api import Raster
from overbank_flood import hand

SIDES = (4000, 12_650)


def run(data: Path) -> None:
    rows = ({"DEM": name} | grow(dem) for name, dem in dems(data).items())
    print_table("HAND on each DEM, mirrored out to 16 and 160 M cells", rows)


def grow(dem: Raster) -> dict[str, object]:
    margin = max(SIDES) - len(dem)
    heights = np.pad(dem.to_numpy(), (0, margin), "symmetric")
    grids = {f"{side**2 / 1e6:.0f} M": in_metres(heights[:side, :side]) for side in SIDES}
    laps = race({name: partial(hand, grid) for name, grid in grids.items()})
    each = {name: lap.seconds / grids[name].size * 1e9 for name, lap in laps.items()}
    small, large = each.values()
    return {
        name: f"{each[name]:.1f} ns/cell, {4 + lap.peak / grids[name].size:.1f} B/cell"
        for name, lap in laps.items()
    } | {"Ratio": f"{large / small:.2f}"}
