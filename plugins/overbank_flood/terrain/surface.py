"""The shape of the ground around each cell, from its 3 x 3 window.

Slope and aspect follow Horn (1981), curvatures Zevenbergen and Thorne (1987) with ArcGIS's signs
and factor of 100, and ruggedness Riley et al. (1999).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from overbank.api import Array
from overbank.api.grid import Grid
from overbank_flood.compute import framed, in_parallel, inline, kernel, strips
from overbank_flood.terrain.angles import Float, angle, bearing

# A bare number would widen the arithmetic to float64, at half the speed.
ZERO, ONE, TWO, HUNDRED = np.float32(0), np.float32(1), np.float32(2), np.float32(100)
HALF, EIGHTH = np.float32(0.5), np.float32(0.125)


class Window(NamedTuple):
    """The neighbours' heights above the centre, and the cells per metre each way."""

    north: Float
    east: Float
    south: Float
    west: Float
    north_east: Float
    south_east: Float
    south_west: Float
    north_west: Float
    across: Float
    down: Float


type Formula = Callable[[Window], Float]


def measure(formula: Formula, heights: Array, grid: Grid) -> Array:
    """One of this module's formulas at every cell that has a height."""
    values = np.empty(heights.shape, np.float32)
    across, down = (1 / np.array(grid.cell_size)).astype(np.float32)
    sweep = _sweep(formula)
    in_parallel(
        lambda rows: sweep(framed(heights, rows), across[rows], down[rows], values[rows]),
        strips(heights.shape),
    )
    return values


@inline
def gradient(window: Window) -> Float:
    """The tangent of the slope."""
    east, north = _horn(window)
    return np.float32(np.sqrt(east * east + north * north))


@inline
def slope(window: Window) -> Float:
    return angle(gradient(window), ONE)


@inline
def aspect(window: Window) -> Float:
    east, north = _horn(window)
    return bearing(-east, -north)


@inline
def aspect_class(window: Window) -> Float:
    degrees = aspect(window)
    eighths = np.floor(degrees / np.float32(45) + HALF)
    return ZERO if degrees < 0 else ONE if eighths == 8 else np.float32(eighths + ONE)


@inline
def curvature(window: Window) -> Float:
    xx, yy, _, _, _ = _derivatives(window)
    return ZERO - HUNDRED * (xx + yy)


@inline
def plan_curvature(window: Window) -> Float:
    xx, yy, xy, x, y = _derivatives(window)
    return _per_slope(TWO * xy * x * y - xx * y * y - yy * x * x, x, y)


@inline
def profile_curvature(window: Window) -> Float:
    xx, yy, xy, x, y = _derivatives(window)
    return _per_slope(xx * x * x + yy * y * y + TWO * xy * x * y, x, y)


@inline
def position(window: Window) -> Float:
    total = ZERO
    for height in _neighbours(window):
        total -= height
    return total * EIGHTH


@inline
def ruggedness(window: Window) -> Float:
    total = ZERO
    for height in _neighbours(window):
        total += height * height
    return np.float32(np.sqrt(total))


@inline
def _neighbours(window: Window) -> tuple[Float, ...]:
    return window[:8]


@inline
def _horn(window: Window) -> tuple[Float, Float]:
    """The rise per metre eastward and northward."""
    rising = window.north_east - window.south_west
    falling = window.south_east - window.north_west
    east = TWO * (window.east - window.west) + rising + falling
    north = TWO * (window.north - window.south) + rising - falling
    return east * (window.across * EIGHTH), north * (window.down * EIGHTH)


@inline
def _derivatives(window: Window) -> tuple[Float, Float, Float, Float, Float]:
    """The second and first derivatives, with x east and y north."""
    twist = window.north_east + window.south_west - window.north_west - window.south_east
    return (
        (window.east + window.west) * (window.across * window.across),
        (window.north + window.south) * (window.down * window.down),
        twist * (window.across * window.down * HALF * HALF),
        (window.east - window.west) * (window.across * HALF),
        (window.north - window.south) * (window.down * HALF),
    )


@inline
def _per_slope(bend: Float, x: Float, y: Float) -> Float:
    squared = x * x + y * y
    return HUNDRED * bend / squared if squared > 0 else ZERO


@inline
def _window(frame: Array, row: int, column: int, across: Float, down: Float) -> Window:
    """A missing neighbour continues the plane of the others, so values reach edges and coasts."""
    centre = frame[row + 1, column + 1]
    north, south = _mirrored(frame[row, column + 1] - centre, frame[row + 2, column + 1] - centre)
    west, east = _mirrored(frame[row + 1, column] - centre, frame[row + 1, column + 2] - centre)
    return Window(
        north,
        east,
        south,
        west,
        _known(frame[row, column + 2] - centre, north + east),
        _known(frame[row + 2, column + 2] - centre, south + east),
        _known(frame[row + 2, column] - centre, south + west),
        _known(frame[row, column] - centre, north + west),
        across,
        down,
    )


@inline
def _mirrored(one: Float, other: Float) -> tuple[Float, Float]:
    one = _known(one, _known(-other, ZERO))
    return one, _known(other, -one)


@inline
def _known(value: Float, otherwise: Float) -> Float:
    return otherwise if np.isnan(value) else value


@cache
def _sweep(formula: Formula) -> Callable[[Array, Array, Array, Array], None]:
    def sweep(frame: Array, across: Array, down: Array, values: Array) -> None:
        for row in range(values.shape[0]):
            scale = across[row], down[row]
            for column in range(values.shape[1]):
                value = formula(_window(frame, row, column, *scale))
                centre = frame[row + 1, column + 1]
                values[row, column] = centre if np.isnan(centre) else value

    sweep.__qualname__ = f"sweep_{formula.__name__}"  # its name in Numba's cache
    return kernel(sweep)
