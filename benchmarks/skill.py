"""What the samplers do to a score, on four real records."""

from pathlib import Path
from typing import Any

from benchmarks.timing import print_table
from overbank_flood import compare, factors
from overbank_flood.studies.nhand_experiment import FACTORS
from overbank_flood.studies.recipes import RECIPES

PAPERS = [*FACTORS, "curvature", "drainage_density"]
FOREST = {"names": PAPERS, "learner": "random-forest", "ratio": 1, "max_floods": 2000}


def run(data: Path) -> None:
    cases = {name: inputs(data / name) for name in ("torridge", "tyne", "essex", "calgary")}
    rows = ({"Case": name} | samplers(**each) for name, each in cases.items())
    print_table("A random forest's AUC on each sampler's own test / on untouched cells", rows)


def inputs(folder: Path) -> dict[str, Any]:
    paths = {
        name: next(folder.glob(f"{name}.*"), None) for name in ("dem", "floods", "area", "water")
    }
    return {name: path for name, path in paths.items() if path}


def samplers(floods: Path, **land: Path) -> dict[str, object]:
    stack = factors(**land, names=[*PAPERS, "open_water"]).factors
    wet = stack["open_water"] if (stack["open_water"] == 1).any() else None
    record = {"floods": floods, "water": wet}
    names = ["random", *RECIPES["zijiang"].samplers]
    forest = {"random-forest": {"parameters": {"n_estimators": 100}}}
    table = compare(
        stack[PAPERS], variants=forest, samplers=names, ratio=1, max_floods=2000, **record
    ).table
    table = table.set_index("sampler")
    return {
        name: f"{table['auc_own_samples'][name]:.3f} / {table['auc'][name]:.3f}" for name in names
    }
