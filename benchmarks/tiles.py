"""Routing by tile beside overflow-hydro, from files to files."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy import ndimage

from benchmarks.mirrored import write_dem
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
        print_table("Fill, flats, D8 and accumulation by tile", [row | agreement(ours, theirs)])


def overflow_python() -> Path:
    """It needs NumPy 1 and GDAL's own bindings, and so an environment of its own."""
    if not (ENVIRONMENT / "bin/overflow").exists():
        create = "micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"
        subprocess.run([*create, ENVIRONMENT, "python=3.11", "gdal", "numpy<2", "pip"], check=True)
        subprocess.run(
            [ENVIRONMENT / "bin/pip", "install", "-q", "overflow-hydro==0.5.0"], check=True
        )
    return ENVIRONMENT / "bin/python"


def agreement(ours: Path, theirs: Path) -> dict[str, str]:
    """Away from the DEM's edge, over which the two let water leave by different rules."""

    def both(name: str) -> tuple[Array, Array]:
        with rasterio.open(ours / name) as one, rasterio.open(theirs / name) as other:
            return one.read(1)[1:-1, 1:-1], other.read(1)[1:-1, 1:-1]

    filled, their_filled = both("filled.tif")
    inland = ndimage.minimum_filter(~np.isnan(filled), 3)
    same_fill = (filled == their_filled)[inland].mean()
    directions, codes = both("direction.tif")
    same_way = (directions == ESRI_CODES[codes])[inland]
    sloping = (ndimage.minimum_filter(filled, 3) < filled)[inland]
    area, cells = both("area.tif")
    same_area = (np.abs(area / np.nanmin(area) / cells - 1) < 0.01)[inland].mean()
    if same_fill < 0.9999 or same_way[sloping].mean() < 0.99:
        raise SystemExit(f"The fills agree on {same_fill:.4%}, and D8 on {same_way.mean():.4%}.")
    return {
        "Same fill": f"{same_fill:.3%}",
        "Same direction": f"{same_way[sloping].mean():.2%} on slopes, {same_way.mean():.2%} in all",
        "Area within 1%": f"{same_area:.1%}",
    }
