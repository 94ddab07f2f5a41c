"""The papers' recipes on the Torridge, by command, beside the release."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import released
from benchmarks.cases import Case, read
from benchmarks.study import timed
from benchmarks.timing import print_table
from overbank_flood import hand


@dataclass(frozen=True)
class Check:
    """Which outputs are compared, and by how much a model's score may differ."""

    map: str
    table: str
    keys: tuple[str, ...]
    score: str
    tolerance: float


STUDY = Check("susceptibility.tif", "comparison.csv", ("learner", "sampler"), "auc", 0.0001)
# NHAND has a value in other cells than it had in the release, so other cells are drawn to learn on.
NHAND = Check("nhand.tif", "table.csv", ("group", "learner"), "r2", 0.1)
LEAST_SAME = 0.99


@dataclass(frozen=True)
class Recipe:
    arguments: tuple[object, ...]
    lighter: tuple[object, ...]
    """Further arguments for a first run, which is there to compile the kernels."""
    check: Check


def run(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        print_table("Recipes on the Torridge", rows(Case(data / "torridge"), Path(scratch)))


def recipes(case: Case, folder: Path) -> dict[str, Recipe]:
    """The NHAND study takes the DEM's own streams for its mapped water."""
    dem, water = case.land["dem"], folder / "water.tif"
    hand(dem).streams.rio.to_raster(water)
    study = "study", "--dem", dem, "--area", case.land["area"], "--floods", case.floods
    lighter = "--max-floods", 40, "--folds", 2, "--draws", 0, "--compare", "false"
    return {
        "zijiang": Recipe((*study, "--recipe", "zijiang"), lighter, STUDY),
        "yunnan": Recipe((*study, "--recipe", "yunnan"), lighter, STUDY),
        "nhand-study": Recipe(
            ("nhand-study", "--dem", dem, "--water", water),
            ("--cells", 100, "--folds", 2, "--max-trees", 2),
            NHAND,
        ),
    }


def rows(case: Case, folder: Path) -> Iterator[dict[str, object]]:
    versions = {"release": ("env", f"PYTHONPATH={released.source()}"), "today": ()}
    for name, recipe in recipes(case, folder).items():
        seconds, outs = {}, {version: folder / version / name for version in versions}
        for version, prefix in versions.items():
            command = *prefix, "overbank", "run", *recipe.arguments
            timed(*command, *recipe.lighter, "--out", f"{outs[version]}-light")
            seconds[version], _ = timed(*command, "--out", outs[version])
        yield {
            "Recipe": f"`{name}`",
            "Release": f"{seconds['release']:.1f} s",
            "Today": f"{seconds['today']:.1f} s",
            "Ratio": f"{seconds['release'] / seconds['today']:.1f}x",
            **agreement(recipe.check, outs["release"], outs["today"]),
        }


def agreement(check: Check, *outs: Path) -> dict[str, object]:
    """Of each model's held-out score, and of the maps wherever both have a value."""
    before, after = (
        pd.read_csv(out / check.table, index_col=check.keys)[check.score] for out in outs
    )
    gaps = (after - before).abs()
    changes = np.subtract(*(read(out / check.map).to_numpy() for out in outs))
    same = np.mean(np.abs(changes[~np.isnan(changes)]) < 0.001)
    if not ((gaps <= check.tolerance).all() and same >= LEAST_SAME):
        raise SystemExit(f"{outs[0].name}: {same:.1%} of the map is the same. The gaps:\n{gaps}")
    return {
        "Models": len(gaps),
        "Largest gap in AUC or R²": f"{gaps.max():.4f}",
        "Map within 0.001": f"{same:.1%}",
    }
