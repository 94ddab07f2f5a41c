"""Skill across storms: gauges' peaks, a later record, and how soon new rain is mapped."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.grids import read
from benchmarks.timing import print_table
from overbank.api import Document
from overbank_flood import event_study, gauge_study, remap, study


def run(data: Path) -> None:
    print_table("gauge-study: R² of the rise, model / baseline, and coverage", gauges(data))
    print_table("Tyne: trained on floods before 2010, and scored on the later", tyne(data / "tyne"))
    print_table("remap, with simulated rain over Essex", [remapping(data / "essex")])


def gauges(data: Path) -> Iterator[dict[str, object]]:
    american, british = data / "gauges_us/peaks.csv", data / "gauges_uk/peaks.csv"
    every = pd.read_csv(american, dtype={"site_no": str})
    inputs = {"level_unit": "ft", "tracks": data / "gauges_us/tracks.csv"}
    yield row(
        "US, peaks with rain",
        gauge_study(american, every.dropna(subset="rain_total_in"), **inputs).scores,
    )
    yield row("US, all peaks", gauge_study(american, every, **inputs).scores)
    inputs = {"level_unit": "m", "columns": ["catchmentArea"], "units": {"catchmentArea": "km2"}}
    yield row(
        "UK, from the DEM",
        gauge_study(british, british, dem=data / "gauges_uk/dem.tif", **inputs).scores,
    )


def row(name: str, scores: Document) -> dict[str, object]:
    def cell(found: Document) -> str:
        model, baseline = found["rise"]["r2"], found["baseline"]["rise"]["r2"]
        return f"{model:.2f} / {baseline:.2f}, {found['coverage']:.0%}"

    held_out = {f"New {each}": cell(scores[each]) for each in ("storms", "gauges")}
    return {
        "Data": name,
        "Peaks": f"{scores['storms']['peaks']:,}",
        **held_out,
        "Both": cell(scores["both"]),
    }


def tyne(case: Path) -> Iterator[dict[str, object]]:
    scores = event_study(
        case / "dem.tif", case / "floods.gpkg", area=case / "area.gpkg", test_from="2010-01-01"
    ).scores
    for name, found in {"model": scores, **scores["baselines"]}.items():
        keys = "auc", "average_precision", "auc_new_land"
        yield {"": name} | {key: f"{found[key]:.3f}" for key in keys}


def remapping(case: Path) -> dict[str, object]:
    dem = read(case / "dem.tif")
    rain = dem.copy(data=np.float32(np.indices(dem.shape)[1] / 20 + 30))
    inputs = {"surveyed": case / "area.gpkg", "recipe": "seoul", "compare": False}
    start = time.perf_counter()
    first = study(dem, case / "floods.gpkg", layers={"rain": rain}, **inputs)
    middle = time.perf_counter()
    remap(first.model, first.factors, rain[:, ::-1].assign_coords(x=rain.x))
    taken, again = middle - start, time.perf_counter() - middle
    return {"Study": f"{taken:.1f} s", "remap": f"{again:.2f} s", "Share": f"{again / taken:.1%}"}
