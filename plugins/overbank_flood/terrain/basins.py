"""Nested watersheds. One walk gives each cell to the first outlet below it; the rest is sums."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
from rasterio.features import shapes

from overbank.api import Array
from overbank_flood.compute import at, by_strips, in_parallel, kernel, strips
from overbank_flood.terrain.drainage import D8Drainage
from overbank_flood.terrain.neighbours import NO_DATA, offsets


@dataclass(frozen=True)
class Basins:
    """Outlets are numbered from 1, each before any that it drains to. 0 is all other land."""

    drainage: D8Drainage
    owners: Array
    """Each cell's first outlet."""
    below: Array
    """Each outlet's next one downstream."""
    numbers: Array
    """The number of each cell that was asked for."""

    @classmethod
    def above(cls, drainage: D8Drainage, cells: Array) -> Self:
        outlets, asked = np.unique(cells, return_inverse=True)
        marks = np.zeros(drainage.area.shape, np.float32)
        marks.flat[outlets] = np.arange(1, len(outlets) + 1)
        owners = drainage.at_first_stream(marks, marks > 0, or_outlet=True)
        onward = outlets + offsets(marks.shape[1])[drainage.pointers.flat[outlets]]
        below = np.r_[0, np.where(onward == outlets, 0, owners.flat[onward])].astype(int)
        number = _upstream_first(below)
        renumbered = by_strips(lambda own: number[own.astype(np.int32)], owners, dtype=np.int32)
        return cls(drainage, renumbered, number[below][np.argsort(number)], number[asked + 1])

    def outlines(self) -> Array:
        parts: list[list[Any]] = [[] for _ in self.below]
        transform = self.drainage.dem.grid.transform
        for shape, owner in shapes(self.owners, self.owners > 0, transform=transform):
            parts[int(owner)].append(shapely.geometry.shape(shape))
        whole = np.empty(len(parts), object)
        for outlet in range(1, len(parts)):
            whole[outlet] = shapely.union_all(parts[outlet])
            parts[self.below[outlet]].append(whole[outlet])
        return whole[self.numbers]

    @cached_property
    def cut(self) -> Array:
        """Whether each reaches the edge of the data, beyond which it may go on."""
        outside = np.pad(self.drainage.pointers == NO_DATA, 1, constant_values=True)
        outside = outside[:-2] | outside[1:-1] | outside[2:]
        edge = outside[:, :-2] | outside[:, 1:-1] | outside[:, 2:]
        touches = np.bincount(self.owners[edge], minlength=len(self.below))
        return self._nested(np.add, touches) > 0

    def summarise(self, values: Array) -> tuple[Array, Array, Array]:
        """The mean by area, the maximum and the total, over the cells that have a value."""
        areas, count = self.drainage.dem.grid.cell_area, len(self.below)
        parts = np.array(
            in_parallel(
                lambda rows: _summarise(self.owners[rows], values[rows], areas[rows], count),
                strips(values.shape),
            )
        )
        area, weighted, total = self._nested(np.add, parts[:, :, :3].sum(axis=0)).T
        highest = self._nested(np.maximum, parts[:, :, 3].max(axis=0))
        known = np.where(area > 0, 1, np.nan)
        return weighted / (area * known), highest * known, total * known

    def _nested(self, combine: np.ufunc, own: Array) -> Array:
        for outlet, below in enumerate(self.below[1:], start=1):
            own[below] = combine(own[below], own[outlet])
        return np.asarray(own[self.numbers])


def _upstream_first(below: Array) -> Array:
    """New numbers for the outlets. Sorting by area could tie two neighbours in float32."""
    depth, reached = np.zeros(len(below), int), np.arange(len(below))
    while reached.any():
        depth += reached > 0
        reached = below[reached]
    return np.append(0, 1 + np.argsort(np.argsort(-depth[1:], kind="stable")))


@kernel
def _summarise(owners: Array, values: Array, areas: Array, count: int) -> Array:
    sums = np.zeros((count, 4))
    sums[:, 3] = -np.inf
    for row in range(len(owners)):
        for column in range(owners.shape[1]):
            owner, value = at(owners[row, column]), values[row, column]
            if owner and not np.isnan(value):
                sums[owner, 0] += areas[row]
                sums[owner, 1] += areas[row] * value
                sums[owner, 2] += value
                sums[owner, 3] = max(sums[owner, 3], value)
    return sums
