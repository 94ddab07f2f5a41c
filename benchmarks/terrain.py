"""The terrain functions beside the fastest peers, from a DEM in memory to results in memory."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import topotoolbox
import whitebox_workflows
import xarray as xr
import xrspatial
from scipy import ndimage

from benchmarks.grids import dems, in_metres
from benchmarks.timing import Lap, print_table, race
from overbank.api import Array, Raster
from overbank.api.grid import Grid
from overbank_flood import factors, flow, hand

STREAM_CELLS = 400
SHAPES = ("slope", "aspect", "curvature", "tpi", "tri")
INNER = np.s_[1:-1, 1:-1]

type Row = dict[str, object]


def run(data: Path) -> None:
    warnings.filterwarnings("ignore", module="xrspatial")
    grids = dems(data)
    small = in_metres(grids["Plain"].to_numpy()[:200, :200])
    for title, work in (
        ("Fill, flats, D8, accumulation and HAND", flow_chain),
        ("Slope, aspect, curvature, TPI and TRI", shapes),
        ("Distance and direction to water", distances),
    ):
        work(small)  # so that nobody's compiling is timed
        print_table(title, ({"DEM": name} | work(dem) for name, dem in grids.items()))


def flow_chain(dem: Raster) -> Row:
    stream_area = STREAM_CELLS * Grid.of(dem).cell_area.mean()
    surface = topotoolbox.GridObject()
    surface.z, surface.cellsize = dem.to_numpy().copy(), 50.0
    whitebox = whitebox_workflows.WbEnvironment()
    with TemporaryDirectory() as folder:
        square(dem).fillna(-9999).rio.write_nodata(-9999).rio.to_raster(f"{folder}/dem.tif")
        opened = whitebox.read_raster(f"{folder}/dem.tif")
        laps = race(
            {
                "Overbank": lambda: hand(dem, stream_area=stream_area).hand.to_numpy(),
                "topotoolbox": lambda: topotoolbox_hand(surface),
                "whitebox": lambda: whitebox_hand(whitebox, opened),
            }
        )
    ours = flow(dem).filled.to_numpy()
    fill = share_within(ours, surface.fillsinks().z, 0)
    # Each peer crosses flats and depressions in its own way, so their HAND is not ours exactly.
    near = share_within(laps["Overbank"].answer, laps["whitebox"].answer.to_numpy(), 1)
    require(fill, 0.999)
    return summary(dem, laps) | {"Agreement": f"fill {fill:.2%}; HAND within 1 m {near:.0%}"}


def topotoolbox_hand(surface: Any) -> Any:
    routed = topotoolbox.FlowObject(surface)
    streams = topotoolbox.StreamObject(routed, threshold=STREAM_CELLS)
    return routed.vertdistance2stream(streams, surface)


def whitebox_hand(whitebox: Any, dem: Any) -> Any:
    """Its other fill is as quick on hills, but takes minutes over large flats."""
    filled = whitebox.hydrology.fill_depressions_wang_and_liu(dem=dem, fix_flats=True)
    cells = whitebox.hydrology.d8_flow_accum(input=filled, out_type="cells")
    streams = whitebox.streams.extract_streams(flow_accumulation=cells, threshold=STREAM_CELLS)
    return whitebox.hydrology.elevation_above_stream(dem=filled, streams=streams)


def shapes(dem: Raster) -> Row:
    plain = xr.DataArray(dem.to_numpy(), dims=("y", "x"), attrs={"res": (50.0, 50.0)})
    laps = race(
        {
            "Overbank": lambda: factors(dem, names=SHAPES).factors,
            "xarray-spatial": lambda: {name: getattr(xrspatial, name)(plain) for name in SHAPES},
        },
        rounds=5,
    )
    ours, theirs = factors(square(dem), names=SHAPES).factors, laps["xarray-spatial"].answer
    same = min(share_within(ours[name].values, theirs[name].values, 0.02) for name in SHAPES)
    require(same, 0.999)
    return summary(dem, laps) | {"Agreement": f"{same:.2%}"}


def distances(dem: Raster) -> Row:
    names = ["river_distance", "river_direction"]
    wet = hand(dem, stream_area=STREAM_CELLS * Grid.of(dem).cell_area.mean()).streams == 1
    laps = race(
        {
            "Overbank": lambda: factors(dem, names=names, water=wet).factors,
            "SciPy": lambda: scipy_nearest(wet.to_numpy()),
        },
        rounds=5,
    )
    ours = factors(square(dem), names=names, water=square(wet)).factors["river_distance"]
    same = share_within(ours.to_numpy(), laps["SciPy"].answer[0], 0.1)
    require(same, 1)
    return summary(dem, laps) | {"Agreement": f"{same:.2%}"}


def scipy_nearest(wet: Array) -> tuple[Array, Array]:
    metres, (rows, columns) = ndimage.distance_transform_edt(~wet, 50, return_indices=True)
    north = np.arange(wet.shape[0], dtype=np.float32)[:, np.newaxis] - rows.astype(np.float32)
    east = columns.astype(np.float32) - np.arange(wet.shape[1], dtype=np.float32)
    return metres, np.degrees(np.arctan2(east, north)) % 360


def square(raster: Raster) -> Raster:
    """On 50 m squares, to compare answers: the peers know no other kind of cell."""
    return in_metres(raster.to_numpy())


def share_within(ours: Array, theirs: Array, tolerance: float) -> float:
    both = (np.isfinite(ours) & np.isfinite(theirs) & (theirs > -9999))[INNER]
    return float(np.mean(np.abs(ours[INNER][both] - theirs[INNER][both]) <= tolerance))


def require(agreement: float, least: float) -> None:
    if agreement < least:
        raise SystemExit(f"The answers agree on only {agreement:.4%} of the cells.")


def summary(dem: Raster, laps: Mapping[str, Lap]) -> Row:
    """Memory counts the DEM itself."""
    fastest_peer = min(lap.seconds for name, lap in laps.items() if name != "Overbank")
    return {
        "M cells": f"{dem.size / 1e6:.0f}",
        **{
            name: f"{lap.seconds:.3f} s, {4 + lap.peak / dem.size:.0f} B/cell"
            for name, lap in laps.items()
        },
        "Ratio": f"{fastest_peer / laps['Overbank'].seconds:.1f}x",
    }
