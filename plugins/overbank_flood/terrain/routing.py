"""Between the routing processes' rasters and the science's arrays."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from overbank.api import Array, Context, Features, InputError, Raster, Table
from overbank.api.grid import NO_CODE
from overbank.api.masks import mask
from overbank_flood.compute import in_parallel, strips
from overbank_flood.terrain.dem import Dem
from overbank_flood.terrain.drainage import BYTES_PER_CELL, D8Drainage, route
from overbank_flood.terrain.inflows import read_inflows
from overbank_flood.terrain.inputs import STREAM_AREA


def drain(
    raster: Raster,
    z_unit: str | None,
    find_sea: bool,
    water: Raster | Features | None,
    drop: float,
    context: Context,
    inflows: Raster | Features | None = None,
) -> tuple[D8Drainage, Array | None]:
    dem = Dem.of(raster, z_unit, find_sea, context.note, BYTES_PER_CELL)
    wet, entering = water_cells(water, dem), read_inflows(inflows, dem)
    context.progress(0.1, "Routing water")
    return D8Drainage.of(dem, wet, drop, entering), wet


def water_cells(water: Raster | Features | None, dem: Dem) -> Array | None:
    return None if water is None else mask("water", water, dem.grid, dem.note)


def streams(drainage: D8Drainage, water: Array | None, least_area: float | None) -> Array:
    if water is not None:
        return water | drainage.streams(least_area) if least_area else water
    found = drainage.streams(least_area) if least_area else drainage.rivers(STREAM_AREA)
    if not found.any():
        raise InputError(
            "stream_area",
            f"no cell drains {least_area or STREAM_AREA:g} km²; the most is "
            f"{np.nanmax(drainage.area):.3g} km². Choose less, or give water.",
        )
    return found


def hand(drainage: D8Drainage, streams: Array) -> Raster:
    dem = drainage.dem
    heights = drainage.height_above(streams)
    dem.missing.paint(heights, np.nan)
    if dem.sea:
        dem.sea.paint(heights, 0)
    gaps = in_parallel(
        lambda rows: np.count_nonzero(np.isnan(heights[rows])), strips(heights.shape)
    )
    if unreached := sum(gaps) - dem.missing.lengths.sum():
        if sum(gaps) == heights.size:
            raise InputError("water", "it lies only where the DEM has no data")
        dem.note(f"{unreached:,} cells drain off the data before they meet a stream: no HAND.")
    return dem.grid.raster(heights, units="m")


def flow_change(dem: Dem, water: Array, drops: Iterable[float]) -> Table:
    """For each drop, the share of cells whose direction differs from the unburned DEM's."""
    unburned, known = route(dem, None, 0)[1], ~np.isnan(dem.heights)
    table = pd.DataFrame({"drop": sorted(set(drops))})
    table["changed_cells"] = [
        np.count_nonzero((route(dem, water, drop)[1] != unburned) & known) for drop in table["drop"]
    ]
    table["change_percent"] = 100 * table["changed_cells"] / np.count_nonzero(known)
    table["above_smallest_drop"] = table["change_percent"] - table["change_percent"].iloc[0]
    return table


def stream_raster(drainage: D8Drainage, streams: Array) -> Raster:
    """Takes over `streams`. A stream goes on across a bridged void."""
    codes = streams.view(np.uint8)
    rows, columns, _ = drainage.dem.voids
    bridged = codes[rows, columns]
    drainage.dem.missing.paint(codes, NO_CODE)
    codes[rows, columns] = bridged
    return drainage.dem.grid.raster(codes, kind="categorical")
