"""Whole commands, from files to files, beside a plain script."""

import compileall
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import rasterio

import overbank
import overbank_flood
from benchmarks.grids import read
from benchmarks.timing import print_table
from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood import factors, hand
from overbank_flood.studies.nhand_experiment import FACTORS
from overbank_flood.studies.simulation import simulate_floods

FLOODS = 3364
SAME_RECIPE = [
    *(part for name in FACTORS for part in ("--names", name)),
    *("--learner", "random-forest", "--ratio", 1, "--max-floods", FLOODS, "--draws", 0),
]


def run(data: Path) -> None:
    dem = data / "dems/california.tif"
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # As an installer does, and has done for the peers.
        compileall.compile_dir(overbank.__path__[0], quiet=1)
        compileall.compile_dir(overbank_flood.__path__[0], quiet=1)
        print_table("A first study, of the Torridge", first_study(data / "torridge", folder))
        print_table("Small jobs, on the Torridge", small_jobs(data / "torridge/dem.tif", folder))
        simulate_record(dem, folder / "floods.csv")
        print_table("A study of California, with simulated floods", studies(dem, folder))
        print_table("predict, from a folder of factors", predictions(dem, folder))


def timed(*command: object) -> tuple[float, float]:
    """Seconds and peak GB. A small parent goes between, because a child inherits its peak."""
    report = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", report, *map(str, command)],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) * 1024 / 1e9


def values_in(path: Path) -> Array:
    with rasterio.open(path) as file:
        return file.read(1)


def simulate_record(dem: Path, path: Path) -> None:
    """Points as a real record has them: most in the valleys that flood, and some anywhere."""
    stack = factors(dem, names=["hand_1km2", "river_area_1km2", "open_water"]).factors
    land = stack["open_water"].to_numpy() == 0
    flooded = land & (simulate_floods(stack["hand_1km2"], stack["river_area_1km2"], 0) == 1)
    generator, stray = np.random.default_rng(0), FLOODS // 5
    cells = [
        generator.choice(np.flatnonzero(where), count)
        for where, count in ((flooded, FLOODS - stray), (land, stray))
    ]
    lon, lat = Grid.of(stack).centres(*np.divmod(np.concatenate(cells), land.shape[1]))
    pd.DataFrame({"lon": lon, "lat": lat}).to_csv(path, index=False)


def studies(dem: Path, folder: Path) -> Iterator[dict[str, object]]:
    study = "overbank", "run", "study", "--dem", dem, "--floods", folder / "floods.csv"
    # So that nobody's compiling is timed.
    timed("overbank", "demo", "--out", folder / "demo")
    timed(sys.executable, "-c", "import pysheds.grid")
    small = "--dem", folder / "demo/dem.tif", "--floods", folder / "demo/simulated_floods.tif"
    timed("overbank", "run", "study", *small, *SAME_RECIPE, "--out", folder / "warm")
    commands = {
        "The plain script": (sys.executable, "-m", "benchmarks.plain_study", dem, study[-1]),
        "Overbank, the same recipe": (*study, *SAME_RECIPE, "--out"),
        "Overbank, the default study": (*study, "--out"),
    }
    # Neither model is trained on the sea, so what they make of it says nothing.
    land = np.flatnonzero(factors(dem, names=["open_water"]).factors["open_water"] == 0)[::49]
    slowest = reference = theirs = None
    for place, (name, command) in enumerate(commands.items()):
        (out := folder / str(place)).mkdir()
        seconds, peak = timed(*command, out)
        index = pd.Series(values_in(out / "susceptibility.tif").ravel()[land])
        slowest, reference = slowest or seconds, index if reference is None else reference
        auc = json.loads((out / "scores.json").read_text())["auc"]
        if auc < (theirs := theirs or auc) - 0.02:
            raise SystemExit(f"{name} scores {auc}, and the script {theirs}.")
        yield {
            "Run": name,
            "Seconds": f"{seconds:.1f}",
            "Ratio": f"{slowest / seconds:.1f}x",
            "Peak GB": f"{peak:.1f}",
            "AUC": f"{auc:.3f}",
            "Correlation with the script's map, on land": f"{index.corr(reference):.2f}",
        }


def predictions(dem: Path, folder: Path) -> Iterator[dict[str, object]]:
    whole = read(dem)
    for side in (len(whole) // 3, len(whole)):
        whole[:side, -side:].rio.to_raster(folder / "part.tif")
        timed("overbank", "run", "factors", "--dem", folder / "part.tif", "--out", folder)
        inputs = "--model", folder / "2/model.json", "--factors", folder / "factors"
        seconds, peak = timed("overbank", "run", "predict", *inputs, "--out", folder)
        yield {
            "M cells": f"{side**2 / 1e6:.1f}",
            "Seconds": f"{seconds:.1f}",
            "Peak GB": f"{peak:.2f}",
        }


def first_study(case: Path, folder: Path) -> Iterator[dict[str, object]]:
    """With no kernel compiled and no list of Matplotlib's fonts, as after installing; and again."""
    caches = (f"{name}={folder / name}" for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR"))
    inputs = "--dem", case / "dem.tif", "--floods", case / "floods.gpkg"
    study = "env", *caches, "overbank", "run", "study", *inputs, "--out"
    first, warm = (timed(*study, folder / name)[0] for name in ("first", "second"))
    maps = (values_in(folder / name / "susceptibility.tif") for name in ("first", "second"))
    if not np.array_equal(*maps, equal_nan=True):
        raise SystemExit("The first study and the second made different maps.")
    yield {
        "First": f"{first:.1f} s",
        "Second": f"{warm:.1f} s",
        "More": f"{first - warm:.1f} s",
        "Same map": True,
    }


def small_jobs(dem: Path, folder: Path) -> Iterator[dict[str, object]]:
    expected = hand(dem).hand
    commands = {
        "import numba, rioxarray": (sys.executable, "-c", "import numba, rioxarray"),
        "overbank --help": ("overbank", "--help"),
        "overbank processes": ("overbank", "processes"),
        "overbank run hand": ("overbank", "run", "hand", "--dem", dem, "--out", folder / "hand"),
    }
    laps = [[timed(*command)[0] for command in commands.values()] for _ in range(7)]
    if not np.array_equal(values_in(folder / "hand/hand.tif"), expected, equal_nan=True):
        raise SystemExit("The command's HAND differs from the Python call's.")
    seconds = [median(each) for each in zip(*laps, strict=True)]
    for name, taken in zip(commands, seconds, strict=True):
        yield {
            "Command": f"`{name}`",
            "Seconds": f"{taken:.2f}",
            "Of the import": f"{taken / seconds[0]:.2f}x",
        }
