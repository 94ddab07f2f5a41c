"""Where a map is on Earth: in words, and as a graticule, a scale bar and the way north."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from overbank.api import Array
from overbank.api.grid import Grid

# The points along each side of the lattice on which a map's degrees are found.
LATTICE = 21
# The most lines of the graticule across a map's longer side.
MOST_LINES = 5
# A label within this share of a side from a corner would run into the next, or off a phone.
CORNER = 0.05
NOWHERE = (
    "Its coordinates are not tied to the Earth, so it has no latitude or longitude, and north is "
    "not known."
)


class Label(NamedTuple):
    """Positions on a map are shares of its width from the left, and of its height from the top."""

    text: str
    across: float
    down: float


@dataclass(frozen=True)
class Geography:
    """Where a grid is on Earth."""

    grid: Grid

    @cached_property
    def size(self) -> tuple[float, float]:
        """The width and height in metres on the ground."""
        height, width = self.grid.spacing * self.grid.shape
        return float(width), float(height)

    @property
    def words(self) -> str:
        return self.describe("The map")

    def describe(self, subject: str) -> str:
        size = f"{subject} is {_length(self.size[0])} by {_length(self.size[1])}"
        if self._degrees is None:
            return f"{size}. {NOWHERE}"
        longitudes, latitudes = self._degrees
        digits = int(np.clip(2.5 - np.log10(np.ptp(latitudes)), 2, 5))
        west, x, east = (degrees(each, "WE", digits) for each in _ends_and_middle(longitudes))
        south, y, north = (degrees(each, "SN", digits) for each in _ends_and_middle(latitudes))
        return (
            f"{size}, and is centred on {y}, {x}. It runs from {south} to {north}, and from "
            f"{west} to {east}."
        )

    def place_of(self, cell: int) -> str:
        """Where the cell with this flat index is, in degrees if the grid is tied to the Earth."""
        x, y = self.grid.centres(*divmod(cell, self.grid.shape[1]))
        if self._to_degrees and np.isfinite(place := self._to_degrees.transform(x, y)).all():
            return f"{degrees(place[1], 'SN', 5)}, {degrees(place[0], 'WE', 5)}"
        return f"{x:.8g}, {y:.8g}"

    @property
    def scale(self) -> tuple[str, float]:
        """A round distance, and its share of the map's width."""
        metres = _round_step(self.size[0] / 7)
        return _length(metres), metres / self.size[0]

    @property
    def north(self) -> float | None:
        """Its direction at the map's centre, in degrees clockwise from the top."""
        if self._degrees is None:
            return None
        x, y = self._degrees[:, LATTICE // 2, LATTICE // 2]
        across, down = self.positions(np.array([x, x]), np.clip([y - 1e-4, y + 1e-4], -90, 90))
        east, up = np.diff(across)[0] * self.size[0], -np.diff(down)[0] * self.size[1]
        return float(np.degrees(np.arctan2(east, up)))

    @property
    def graticule(self) -> Iterator[Array]:
        """The positions along each meridian and parallel."""
        if self._degrees is None:
            return
        longitudes, latitudes = (
            np.linspace(each.min(), each.max(), LATTICE) for each in self._degrees
        )
        lines = [(np.full(LATTICE, level), latitudes) for level in self._levels(0)[0]]
        lines += [(longitudes, np.full(LATTICE, level)) for level in self._levels(1)[0]]
        for line in lines:
            points = np.transpose(self.positions(*line))
            yield points[np.isfinite(points).all(axis=1)]

    @property
    def labels(self) -> Iterator[Label]:
        """Where the graticule meets the bottom edge and the left. A grid may be turned any way."""
        if self._degrees is None:
            return
        bottom = self._along_bottom
        for axis, edge in ((bottom, np.s_[-1, :]), (1 - bottom, np.s_[:, 0])):
            values, (levels, digits) = self._degrees[axis][edge], self._levels(axis)
            for level in levels:
                crossed = np.diff(values > level) & (np.abs(np.diff(values)) < 180)
                for place in np.flatnonzero(crossed):
                    share = (level - values[place]) / (values[place + 1] - values[place])
                    along = float(place + share) / (LATTICE - 1)
                    text = degrees(level, ("WE", "SN")[axis], digits)
                    if CORNER < along < 1 - CORNER:
                        yield Label(text, along, 1) if axis == bottom else Label(text, 0, along)

    def positions(self, longitudes: Array, latitudes: Array) -> tuple[Array, Array]:
        """How far across and down the map these places are."""
        assert self._to_degrees
        x, y = self._to_degrees.transform(longitudes, latitudes, direction="INVERSE")
        return self.shares(x, y)

    def shares(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The same, for places in the grid's own coordinates."""
        rows, columns = self.grid.positions(x, y)
        return (columns + 0.5) / self.grid.shape[1], (rows + 0.5) / self.grid.shape[0]

    @cached_property
    def _to_degrees(self) -> Transformer | None:
        return to_degrees(CRS(self.grid.crs))

    @cached_property
    def _degrees(self) -> Array | None:
        """The longitudes and latitudes of a lattice over the map. They run on unbroken past 180."""
        if self._to_degrees is None:
            return None
        rows, columns = (np.linspace(-0.5, size - 0.5, LATTICE) for size in self.grid.shape)
        places = self.grid.centres(*np.meshgrid(rows, columns, indexing="ij"))
        found = np.array(self._to_degrees.transform(*places))
        if not np.isfinite(found).all():
            return None
        middle = found[0, LATTICE // 2, LATTICE // 2]
        found[0] -= 360 * np.round((found[0] - middle) / 360)
        return found

    @property
    def _along_bottom(self) -> int:
        """0 if longitudes run along the map's bottom edge, and 1 if latitudes do."""
        return int(45 < abs(self.north or 0) < 135)

    def _levels(self, axis: int) -> tuple[Array, int]:
        """Round longitudes or latitudes, and the decimals that they need."""
        assert self._degrees is not None
        values = self._degrees[axis]
        side = self.size[int(axis != self._along_bottom)] / max(self.size)
        step = _round_step(float(np.ptp(values)) / max(MOST_LINES * side, 1.5))
        levels = step * np.arange(np.ceil(values.min() / step), np.floor(values.max() / step) + 1)
        return levels, max(-int(np.floor(np.log10(step) + 1e-9)), 0)


@lru_cache
def to_degrees(crs: CRS) -> Transformer | None:
    """There is none from a site's own coordinates, or from those of another planet."""
    try:
        return Transformer.from_crs(crs, 4326, always_xy=True) if crs.geodetic_crs else None
    except ProjError:
        return None


def degrees(angle: float, sides: str, digits: int) -> str:
    """As in 4.12° W. `sides` is WE or SN."""
    angle = round(float(angle + 180) % 360 - 180, digits)
    side = "" if abs(angle) in (0, 180) else f"\N{NO-BREAK SPACE}{sides[angle > 0]}"
    return f"{abs(angle):.{digits}f}°{side}"


def _ends_and_middle(values: Array) -> tuple[float, float, float]:
    return values.min(), values[LATTICE // 2, LATTICE // 2], values.max()


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10 and so on that is as large as this."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(each * power for each in (1, 2, 5, 10) if each * power >= least))


def _length(metres: float) -> str:
    metres = float(f"{metres:.2g}")
    size, unit = (metres, "m") if metres < 1000 else (metres / 1000, "km")
    return f"{size:,g}\N{NO-BREAK SPACE}{unit}"
