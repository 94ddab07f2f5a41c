"""Commands on grids that are far larger than their memory budget."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.mirrored import write_dem, write_record
from benchmarks.released import ROOT
from benchmarks.study import timed
from benchmarks.timing import print_table

# The sides of a grid that is one tile, and of one that is not. The budget is just under 4 GB.
SIDES = {"hand": (4000, 31_623), "study": (4800, 22_361)}
BUDGET_MB = 3800


def run(data: Path) -> None:
    source = data / "gauges_uk/dem.tif"
    rows = (row for process in SIDES for row in grow(process, source))
    print_table("England, mirrored out, from files to files", rows)


def grow(process: str, source: Path) -> Iterator[dict[str, object]]:
    usual = None
    for side in SIDES[process]:
        with TemporaryDirectory(dir=ROOT / ".tools") as scratch:
            folder = Path(scratch)
            inputs = ["--dem", write_dem(source, side, folder / "dem.tif")]
            if process == "study":
                inputs += ["--floods", write_record(source, side, folder / "floods.csv")]
            command = "overbank", "run", process, *inputs, "--out", folder / "out"
            if usual is None:
                timed(*command)  # so that compiling is not timed
            with disk_used(folder) as used:
                seconds, peak = timed(*command, *["--max-memory-mb", BUDGET_MB] * bool(usual))
        each = seconds / side**2 * 1e9
        yield {
            "Process": f"`{process}`",
            "M cells": f"{side**2 / 1e6:,.0f}",
            "Seconds": f"{seconds:.1f}",
            "ns a cell": f"{each:,.0f}",
            "Of the small grid's": f"{each / (usual := usual or each):.2f}",
            "Peak GB": f"{peak:.2f}",
            "Most disk, GB": f"{max(used) / 1e9:.1f}",
        }


@contextmanager
def disk_used(folder: Path) -> Iterator[list[int]]:
    """The bytes taken from the folder's disk since the start, each second."""
    before, used, ended = shutil.disk_usage(folder).used, [0], threading.Event()

    def watch() -> None:
        while not ended.wait(1):
            used.append(shutil.disk_usage(folder).used - before)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield used
    finally:
        ended.set()
