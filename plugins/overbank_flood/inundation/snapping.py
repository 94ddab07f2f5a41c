"""Which river each level belongs to, and whether the level can be believed there."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import ndimage

from overbank.api import InputError, Note, Table
from overbank.api.grid import Grid
from overbank.api.tiles import Layer, grown, run_tasks
from overbank.api.units import METRES
from overbank_flood.inundation.readings import MEANINGS, Readings, listed

# A point's river is looked for within this many metres, and this many cells.
RADIUS, MOST_CELLS = 1500, 750
# A river that is e times as large is preferred from this many metres farther away.
PREFERENCE = 100
# No flood stands this many metres above its river, or above nearly all of the land around it.
DEEPEST, ABOVE_THE_LAND = 30, 8

FAULTS = {
    "no_ground": "lie where the DEM has no data",
    "too_low": "are below the ground and the rivers around them",
    "too_high": "are far above the rivers and the land around them",
    "no_river": "are in water that reaches no river nearby",
}


def snap(readings: Readings, heights: Layer, sizes: Layer, grid: Grid, note: Note) -> Table:
    """Each sound point's `row`, its river `cell`, and its `level` or else its `rise`.

    `sizes` is the upstream area on the rivers, and 0 elsewhere.
    """
    one = partial(_snap, heights, sizes, grid.spacing, readings.above)
    found = pd.DataFrame(run_tasks(one, list(zip(readings.cells, readings.metres, strict=True))))
    found = found.reindex(columns=["cell", "level", "ground", "fault"]).assign(row=readings.rows)
    faulty = found["fault"].notna()
    if 2 * found["fault"].isin(["too_low", "too_high"]).sum() >= len(found) or faulty.all():
        raise _implausible(readings, found)
    for fault, rows in found.groupby("fault")["row"]:
        note(f"levels: left out {listed(rows.to_numpy())}, among those that {FAULTS[str(fault)]}.")
    if readings.above == "river":
        found = found.drop(columns="level").assign(rise=readings.metres)
    return found[~faulty].astype({"cell": np.int64})


def _snap(
    heights: Layer, sizes: Layer, spacing: np.ndarray, above: str, point: tuple[int, float]
) -> dict[str, float | str]:
    """The nearest large river that the water at this level reaches, so never one over a divide."""
    (row, column), value = divmod(int(point[0]), heights.shape[1]), point[1]
    reach = np.clip(RADIUS // spacing, 3, MOST_CELLS).astype(int)
    window = grown(
        (slice(row, row + 1), slice(column, column + 1)), (reach[0], reach[1]), heights.shape
    )
    land, size = heights[window], sizes[window]
    place = row - window[0].start, column - window[1].start
    if np.isnan(ground := float(land[place])):
        return {"fault": "no_ground"}
    level = value if above == "datum" else ground + value
    found: dict[str, float | str] = {"level": level, "ground": ground}
    # A point may be a little misplaced, onto a bank or a bridge that is above its own water.
    pools, _ = ndimage.label(land <= max(level, ground), np.ones((3, 3)))
    rows, columns = np.nonzero((pools == pools[place]) & (size > 0))
    if not len(rows):
        return found | {"fault": "too_low" if level < np.nanmin(land) else "no_river"}
    metres = np.hypot((rows - place[0]) * spacing[0], (columns - place[1]) * spacing[1])
    preference = max(PREFERENCE, spacing.max())
    best = np.argmax(np.log(size[rows, columns]) - metres / preference)
    # A river grows downstream, but the point belongs to its nearest cell.
    same = np.abs(np.log(size[rows, columns] / size[rows[best], columns[best]])) < np.log(2)
    best = np.argmin(np.where(same, metres, np.inf))
    bed = land[rows, columns][same & (metres <= metres[best] + preference)].min()
    if level <= bed or (above != "datum" and value < 0):
        return found | {"fault": "too_low"}
    if level > min(bed + DEEPEST, np.nanquantile(land[::3, ::3], 0.9) + ABOVE_THE_LAND):
        return found | {"fault": "too_high"}
    cell = (rows[best] + window[0].start) * heights.shape[1] + columns[best] + window[1].start
    return found | {"cell": cell}


def _implausible(readings: Readings, found: Table) -> InputError:
    fault = found["fault"].mode().iloc[0]
    first = found[found["fault"] == fault].iloc[0]
    count = f"{(found['fault'] == fault).sum():,} of {len(found):,}"
    if fault == "no_ground":
        return InputError("levels", f"{count} {FAULTS[fault]}")
    if fault == "no_river":
        advice = "Move them to their rivers, or lower stream_area."
        return InputError("levels", f"{count} {FAULTS[fault]}. {advice}")
    level, ground = first["level"], first["ground"]
    advice = "Check their unit and datum, and the DEM's."
    if readings.above != "datum":
        advice = "If they are elevations, set above to datum; if not in metres, set level_unit."
    elif readings.unit == "m" and fault == "too_high" and _fits(level * METRES["ft"], ground):
        advice = "They would fit as feet; if so, set level_unit to ft."
    elif readings.unit != "m" and _fits(level / METRES[readings.unit], ground):
        advice = "They would fit as metres; if so, set level_unit to m."
    elif fault == "too_low" and 0 <= level < DEEPEST:
        advice = (
            "If they are stages, give each gauge's datum and set above to gauge; if they are "
            "depths, set above to ground."
        )
    return InputError(
        "levels",
        f"read as {MEANINGS[readings.above]}, {count} {FAULTS[fault]}: row {first['row']} is at "
        f"{level:,.1f} m, where the ground is at {ground:,.1f} m. {advice}",
    )


def _fits(level: float, ground: float) -> bool:
    return -ABOVE_THE_LAND < level - ground < DEEPEST
