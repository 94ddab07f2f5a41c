"""Statistics over a square window around each cell, at a cost that does not grow with its size.

Only the cells with data count, so a window shrinks at edges and coasts. A very wide one is taken
over blocks of cells, which moves its sides by at most a hundredth of its width.
"""

from functools import partial
from typing import Any

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank.api.parallel import parallel_map
from overbank.api.tiles import Layer, focal, persist, spans
from overbank_flood.raster.kernels import inline, kernel, kernel_part
from overbank_flood.raster.pyramid import coarsened, enlarged

type Radius = tuple[int, int]

# A window with a larger radius than the first, in cells, has blocks that make it about the second.
WIDEST_EXACT, IN_BLOCKS = 160, 64


def radius(side: float, grid: Grid) -> Radius:
    """The rows and columns each way that best make a square `side` metres across."""
    width, height = (sizes[len(sizes) // 2] for sizes in grid.cell_size)
    down, across = (max(round((side / size - 1) / 2 + 1e-6), 1) for size in (height, width))
    return min(down, grid.shape[0]), min(across, grid.shape[1])


def mean(values: Layer, radius: Radius) -> Layer:
    """The mean in a window around each cell."""
    return _moment(values, radius, 0)


def deviation(values: Layer, radius: Radius) -> Layer:
    """The standard deviation in a window around each cell."""
    return _moment(values, radius, 1)


def extreme(pick: np.ufunc, values: Layer, radius: Radius) -> Layer:
    """The lowest with `np.fmin`, and the highest with `np.fmax`."""
    block, coarser = _in_blocks(radius)
    if block == 1:
        return focal(partial(_extreme, pick, radius), radius, values, dtype=values.dtype)
    [blocks] = coarsened(values, block, pick, [np.asarray], np.float32)
    return enlarged(persist(extreme(pick, blocks, coarser)), block, values, smooth=False)


def _in_blocks(radius: Radius) -> tuple[int, Radius]:
    """The side of the blocks for a window, and its radius in them."""
    block = 1 if max(radius) <= WIDEST_EXACT else -(-max(radius) // IN_BLOCKS)
    down, across = (round((each + 0.5) / block - 0.5) for each in radius)
    return block, (down, across)


def _moment(values: Layer, radius: Radius, which: int) -> Layer:
    block, coarser = _in_blocks(radius)
    if block == 1:
        return focal(lambda part: _exact_moment(part, radius, which), radius, values)

    def of_blocks(*sums: Array) -> Array:
        count, total, squares = (_exact_moment(each, coarser, 0) for each in sums)
        count[count < 0.5 / np.prod(2 * np.array(coarser) + 1)] = np.nan
        return np.asarray(_deviation(total / count, squares / count) if which else total / count)

    powers = [partial(_known_power, power) for power in range(3)]
    sums = coarsened(values, block, np.add, powers, np.float64)
    return enlarged(persist(focal(of_blocks, coarser, *sums)), block, values, smooth=True)


def _known_power(power: int, values: Array) -> Array:
    return np.where(np.isnan(values), 0, values.astype(np.float64) ** power)


def _exact_moment(values: Array, radius: Radius, which: int) -> Array:
    """The mean if `which` is 0, and the deviation if it is 1."""
    found = np.empty_like(values)
    parallel_map(
        lambda rows: _moments(values, rows.start, rows.stop, *radius, which, found),
        _bands(values, radius),
        local=True,
    )
    return found


def _extreme(pick: np.ufunc, radius: Radius, values: Array) -> Array:
    found = np.empty_like(values)
    down, across = radius

    def band(rows: slice) -> None:
        top, bottom = max(rows.start - down, 0), min(rows.stop + down, len(values))
        margins = (down - rows.start + top, down - bottom + rows.stop), (across, across)
        padded = np.pad(values[top:bottom], margins, mode="edge")
        found[rows] = _running(pick, _running(pick, padded, down).T, across).T

    parallel_map(band, _bands(values, radius), local=True)
    return found


def _bands(values: Array, radius: Radius) -> list[slice]:
    """Bands tall enough that their margins cost little."""
    return spans(len(values), max(4 * radius[0], 64))


def _running(pick: np.ufunc, values: Array, radius: int) -> Array:
    """Down the first axis, doubling the span covered at each pass."""
    covered, span = 1, 2 * radius + 1
    while covered < span:
        shift = min(covered, span - covered)
        values, covered = pick(values[:-shift], values[shift:]), covered + shift
    return values


@kernel
def _moments(
    values: Array, start: int, stop: int, down: int, across: int, which: int, found: Array
) -> None:
    rows, columns = values.shape
    span = 2 * across + 1
    # The count, sum and sum of squares in each column's part of the window, then along the row.
    sums = np.zeros((3, columns + span - 1))
    running = np.zeros((3, columns + span))
    for row in range(start - 2 * down, stop):
        for changed, sign in ((row + down, 1.0), (row - down - 1, -1.0)):
            if max(start - down, 0) <= changed < rows:
                _add_row(
                    values[changed], sign, sums[0, across:], sums[1, across:], sums[2, across:]
                )
        if row < start:
            continue
        count = total = squares = 0.0
        for column in range(sums.shape[1]):
            running[0, column + 1] = count = count + sums[0, column]
            running[1, column + 1] = total = total + sums[1, column]
            running[2, column + 1] = squares = squares + sums[2, column]
        _summarise(running, span, which, found[row])


@kernel_part
def _add_row(values: Array, sign: float, counts: Array, totals: Array, squares: Array) -> None:
    for column in range(len(values)):
        known = not np.isnan(values[column])
        value = np.float64(values[column]) if known else 0.0
        counts[column] += sign * known
        totals[column] += sign * value
        squares[column] += sign * value * value


@kernel_part
def _summarise(running: Array, span: int, which: int, found: Array) -> None:
    counts, totals, squares = running[0, span:], running[1, span:], running[2, span:]
    for column in range(len(found)):
        share = 1 / (counts[column] - running[0, column])
        mean = (totals[column] - running[1, column]) * share
        mean_square = (squares[column] - running[2, column]) * share
        found[column] = _deviation(mean, mean_square) if which else mean


@inline
def _deviation(mean: Any, mean_square: Any) -> Any:
    variance = mean_square - mean * mean
    # Below this it is rounding error, which would give level ground a texture.
    return np.sqrt(np.abs(variance)) * (variance >= 1e-11 * mean * mean + 1e-9)
