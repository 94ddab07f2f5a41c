"""The release as a peer: its own code, taken from git and run in another process."""

import io
import os
import subprocess
import sys
import tarfile
from functools import lru_cache
from pathlib import Path

import numpy as np

from benchmarks.cases import Case
from overbank.api import Array

COMMIT = "fbb2c8b"
ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".tools" / f"overbank-{COMMIT}"

# The steps of its study that make the map, with the factors derived only once.
SCRIPT = """
import sys
from functools import lru_cache
from pathlib import Path
import numpy as np
from overbank_flood import classify, cross_validate, factors, predict, sample, train

out, floods, dem, *area = sys.argv[1:]
land = {"dem": dem, "area": area[0] if area else None}
stack = factors(**land).factors
found = {"flood_index_25km2": stack["flood_index_25km2"]}
wet = factors(names=["open_water"], **land).factors["open_water"]
water = wet if (wet == 1).any() else None
found["held_out_auc"] = cross_validate(stack, floods, water=water).scores["auc"]
for record in Path(out).glob("record-*"):
    samples = sample(stack, record, water=water).samples
    index = predict(train(samples, folds=0).model, stack).prediction.where(wet != 1)
    name = record.stem.removeprefix("record-")
    found |= {name: index, f"{name}-classes": classify(index).classes}
np.savez_compressed(f"{out}/maps.npz", **found)
"""


@lru_cache(1)
def maps(case: Case) -> dict[str, Array]:
    """Its map for each of the case's records. They cannot change, and so are kept."""
    out = FOLDER / "maps" / case.name
    if not (out / "maps.npz").exists():
        out.mkdir(parents=True, exist_ok=True)
        for name, record in case.records.items():
            if name.startswith("erased"):
                record.rio.to_raster(out / f"record-{name}.tif", compress="deflate")
            else:
                record[["geometry"]].to_file(out / f"record-{name}.gpkg")
        arguments = out, case.floods, *case.land.values()
        environment = os.environ | {"PYTHONPATH": source()}
        subprocess.run([sys.executable, "-c", SCRIPT, *arguments], env=environment, check=True)
    return dict(np.load(out / "maps.npz"))


def source() -> str:
    """The PYTHONPATH under which `overbank` is the release."""
    folders = "processes", "plugins"
    if not (FOLDER / "plugins").exists():
        archive = subprocess.check_output(["git", "archive", COMMIT, *folders], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(FOLDER, filter="data")
    return os.pathsep.join(str(FOLDER / name) for name in folders)
