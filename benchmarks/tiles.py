"""Routing by tile beside overflow-hydro, from files to files."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
import topotoolbox
from scipy import ndimage

from benchmarks.mirrored import NO_DATA, write_dem
from benchmarks.released import ROOT
from benchmarks.study import timed
from benchmarks.timing import print_table
from overbank.api import Array

SIDE, BUDGET_MB = 8000, 950
ENVIRONMENT = ROOT / ".tools/overflow"

# It compiles in each process, so the script does a small DEM first, and times the second itself.
SCRIPT = """
import sys, time, overflow
for dem, out in zip(sys.argv[1:3], sys.argv[3:5]):
    start = time.perf_counter()
    overflow.fill(dem, f"{out}/filled.tif")
    overflow.flow_direction(f"{out}/filled.tif", f"{out}/direction.tif")
    overflow.accumulation(f"{out}/direction.tif", f"{out}/area.tif")
open(f"{out}/seconds", "w").write(str(time.perf_counter() - start))
"""
# Its directions count anticlockwise from 0 for east.
ESRI_CODES = np.array([1, 128, 64, 32, 16, 8, 4, 2, 0, 255], np.uint8)


def run(data: Path) -> None:
    python = overflow_python()
    with TemporaryDirectory(dir=ROOT / ".tools") as scratch:
        warm, ours, theirs = folders = [Path(scratch) / each for each in ("warm", "ours", "theirs")]
        for folder in folders:
            folder.mkdir()
        small, dem = (
            write_dem(data / "gauges_uk/dem.tif", side, Path(scratch) / f"{side}.tif")
            for side in (600, SIDE)
        )
        _, their_peak = timed(python, "-c", SCRIPT, small, dem, warm, theirs)
        their_seconds = float((theirs / "seconds").read_text())
        # It knows nothing of the sea, and Overbank's first run compiles.
        flow = "overbank", "run", "flow", "--dem", dem, "--find-sea", "false", "--out", ours
        seconds, peak = [timed(*flow, "--max-memory-mb", BUDGET_MB) for _ in range(2)][-1]
        row = {
            "M cells": SIDE**2 // 10**6,
            "Overbank": f"{seconds:.1f} s, {peak:.2f} GB",
            "overflow-hydro": f"{their_seconds:.1f} s, {their_peak:.2f} GB",
            "Ratio": f"{their_seconds / seconds:.1f}x",
        }
        print_table("Fill, flats, D8 and accumulation by tile", [row])
        print_table("The answers", [agreement(dem, ours, theirs)])


def overflow_python() -> Path:
    """It needs NumPy 1 and GDAL's own bindings, and so an environment of its own."""
    if not (ENVIRONMENT / "bin/overflow").exists():
        create = "micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"
        subprocess.run([*create, ENVIRONMENT, "python=3.11", "gdal", "numpy<2", "pip"], check=True)
        subprocess.run(
            [ENVIRONMENT / "bin/pip", "install", "-q", "overflow-hydro==0.5.0"], check=True
        )
    return ENVIRONMENT / "bin/python"


def agreement(dem: Path, ours: Path, theirs: Path) -> dict[str, str]:
    """Its tiled fill lets no water out through a void inside the DEM, and mirroring makes two.

    So the fill is checked against topotoolbox's too, and the flow where the fills are the same.
    """
    heights, filled, direction = map(_read, (dem, ours / "filled.tif", ours / "direction.tif"))
    known = heights != NO_DATA
    expected = topotoolbox_fill(np.where(known, heights, np.nan), filled, direction)
    exact = (filled == expected)[np.isfinite(expected)].mean()
    same_fill = filled == _read(theirs / "filled.tif")
    alike = ndimage.minimum_filter(same_fill, 3, mode="constant")
    same_way = direction == ESRI_CODES[_read(theirs / "direction.tif")]
    on_slopes = same_way[alike & (ndimage.minimum_filter(filled, 3) < filled)].mean()
    area = _read(ours / "area.tif")
    ratio = area[alike] / np.nanmin(area) / _read(theirs / "area.tif")[alike]
    print(f"\nThe fill equals topotoolbox's in {exact:.4%} of the cells.")
    if exact < 1 or on_slopes < 0.99:
        raise SystemExit(f"The directions agree on {on_slopes:.2%} of the slopes.")
    return {
        "Same fill": f"{same_fill[known].mean():.1%}",
        "Same direction": f"{on_slopes:.2%} on slopes, {same_way[alike].mean():.1%} in all",
        "Area within 1%": f"{np.mean(np.abs(ratio - 1) < 0.01):.1%}",
    }


def topotoolbox_fill(heights: Array, filled: Array, direction: Array) -> Array:
    """It bridges no gap and closes no basin, so it is given the gaps and floors that we found."""
    surface = topotoolbox.GridObject()
    surface.z, surface.cellsize = np.where(np.isnan(heights), filled, heights), 50.0
    inland = ndimage.minimum_filter(np.isfinite(surface.z), 3, mode="constant")
    surface.z[inland & (direction == 0)] = np.nan
    return surface.fillsinks().z


def _read(path: Path) -> Array:
    with rasterio.open(path) as file:
        return file.read(1)
