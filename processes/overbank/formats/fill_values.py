"""Finding values such as -9999 that mean no data, in files that do not declare them."""

from collections import Counter
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from overbank.core.context import Note
from overbank.core.fill_values import FILL_VALUES, HUGE, NINES
from overbank.core.tiles.layers import cellwise, map_tiles
from overbank.core.tiles.tiled_array import Layer
from overbank.core.tiles.windows import Window, grown, within
from overbank.core.types import Array

# A cell continues its surroundings if it lies between its neighbours, give or take this share.
NEAR = 0.02
# Class codes are no more than this many. Unlike heights, they average this share of 9999 apart.
MOST_CODES, CODES_APART = 100, 0.01

type Fills = Counter[float]
"""The number of cells that hold each fill value."""


class _Survey(NamedTuple):
    """How the suspect values lie in one tile."""

    cells: Fills
    beside_data: Fills
    continuing: Fills
    low: float
    high: float
    """The range of the values that are not suspect."""
    codes: set[float]
    """Those values, up to just over `MOST_CODES` of them, if a suspect could be one of them."""


def without_fill_values(values: Layer, stored: np.dtype[Any]) -> tuple[Layer, Fills]:
    """Replace undeclared fill values with NaN, and count them.

    `stored` is the file's own data type, whose largest integer is a common fill value too.
    """
    top = [np.iinfo(stored).max] if stored.kind in "iu" and stored.itemsize > 1 else []
    suspects = np.array([*FILL_VALUES, *top], np.float32)
    present = set().union(*map_tiles(lambda tile: _present(suspects, values[tile]), values))
    if not present:
        return values, Counter()
    surveys = map_tiles(partial(_survey, values, sorted(present)), values)
    cells = sum((each.cells for each in surveys), Counter[float]())
    fills = Counter({value: cells[value] for value in cells if not _is_measured(value, surveys)})
    if not fills:
        return values, fills
    return cellwise(partial(_without, sorted(present & set(fills))), values), fills


def note_fill_values(fills: Fills, note: Note) -> None:
    if fills:
        found = ", ".join(f"{value:g}" for value in sorted(fills))
        note(f"{fills.total():,} cells hold the fill value {found}; read as no data.")


def _present(suspects: Array, values: Array) -> set[float]:
    """The suspects that occur. `HUGE` stands for every value as large as that."""
    present = set()
    # Work in chunks, so that each stays in the processor's cache for all the passes over it.
    for part in np.array_split(values.ravel(), values.size // 2**17 + 1):
        low, high = np.fmin.reduce(part), np.fmax.reduce(part)
        between = suspects[(low <= suspects) & (suspects <= high)]
        present |= {float(each) for each in between if each in part}
        present |= {HUGE} if max(-low, high) >= HUGE else set()
    return present


def _without(fills: list[float], values: Array) -> Array:
    missing = np.abs(values) >= HUGE
    for value in fills:
        missing |= values == value
    return np.where(missing, np.float32(np.nan), values)


def _survey(layer: Layer, present: list[float], tile: Window) -> _Survey:
    wider = grown(tile, 1, layer.shape)
    values, inner = layer[wider], within(tile, wider)
    others = np.pad(_without(present, values), 1, constant_values=np.nan)
    rows, columns = values.shape
    around = [
        others[south : south + rows, east : east + columns][inner]
        for south, east in product(range(3), repeat=2)
    ]
    values, beside_data = values[inner], ~np.isnan(around[0])
    for neighbours in around[1:]:
        beside_data |= ~np.isnan(neighbours)
    huge, counts = np.unique(values[np.abs(values) >= HUGE], return_counts=True)
    cells = Counter(dict(zip(huge.tolist(), counts.tolist(), strict=True)))
    ends = np.fmin.reduce(around[4], None), np.fmax.reduce(around[4], None)
    codes = pd.unique(around[4][around[4] > 0]) if set(present) & set(NINES) else np.empty(0)
    survey = _Survey(cells, Counter(), Counter(), *ends, set(codes[: MOST_CODES + 1].tolist()))
    for value in set(present) - {HUGE}:
        survey.cells[value] = int(np.count_nonzero(holding := values == value))
        places, near = np.nonzero(holding & beside_data), NEAR * abs(value)
        rises = np.array([neighbours[places] - value for neighbours in around])
        continuing = (rises >= -near).any(axis=0) & (rises <= near).any(axis=0)
        survey.beside_data[value], survey.continuing[value] = len(continuing), int(continuing.sum())
    return survey


def _is_code(value: float, others: set[float]) -> bool:
    """Whether it is one of a few class codes that are all as long, as in 1110, 2300 and 9999."""
    if value not in NINES or not 1 < len(others) <= MOST_CODES:
        return False
    are_alike = min(others) > value / 10 and all(each.is_integer() for each in others)
    return are_alike and max(others) - min(others) > CODES_APART * value * (len(others) - 1)


def _is_measured(value: float, surveys: list[_Survey]) -> bool:
    """Whether a suspect value is a real measurement, because it fits its neighbours.

    Land does reach 9999 ft and the sea bed -999 m, but not with a cliff on every side. A rough
    layer such as population has cliffs everywhere, so a single cell is also accepted if its value
    lies within the range of the others.
    """
    low = np.fmin.reduce([each.low for each in surveys])
    high = np.fmax.reduce([each.high for each in surveys])
    if _is_code(value, set().union(*(each.codes for each in surveys))):
        return True
    if sum(each.cells[value] for each in surveys) == 1 and low < value < high:
        return True
    continuing = sum(each.continuing[value] for each in surveys)
    return bool(2 * continuing > sum(each.beside_data[value] for each in surveys))
