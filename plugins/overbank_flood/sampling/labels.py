"""What the record says of each cell: flooded, not flooded, or nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from overbank.api import Array, Features, InputError, Note, Raster, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank.api.masks import mask
from overbank_flood.sampling.record import Record


class Labels(NamedTuple):
    codes: Array
    """1 flooded, 0 not, and `NO_CODE` for cells that belong in neither class."""
    dry: Array
    """The flat indices of the cells that the record itself calls dry."""


def mapped_cells(factors: Stack) -> Array:
    """The cells where any factor has a value."""
    return any_value(layer.to_numpy() for layer in factors.data_vars.values())


def any_value(layers: Iterable[Array]) -> Array:
    """Reads no more layers than it must."""
    blank: Any = True
    for layer in layers:
        blank &= np.isnan(layer)
        if not blank.any():
            break
    return np.asarray(~blank)


def label_cells(
    mapped: Array,
    grid: Grid,
    floods: Record,
    surveyed: Raster | Features | None,
    water: Raster | Features | None,
    note: Note,
) -> Labels:
    record, dry = floods.cells(grid, note)
    flooded = record == 1
    if not flooded.any():
        raise InputError("floods", "it marks no cell of the DEM's grid as flooded")
    known = ~np.isnan(record)
    if np.array_equal(known, flooded) and surveyed is not None:
        known[:] = True  # a raster of floods alone: the survey says where it was dry
    known.flat[dry] = True

    limits = {"lie where nothing is mapped": mapped}
    if surveyed is not None:
        limits["lie outside the surveyed area"] = mask("surveyed", surveyed, grid, note)
    if water is not None:
        limits["are permanent water"] = ~mask("water", water, grid, note)
    for reason, allowed in limits.items():
        before = np.count_nonzero(flooded)
        known &= allowed
        flooded &= allowed
        left = np.count_nonzero(flooded)
        if not left:
            raise InputError("floods", f"all {before:,} of its cells {reason}")
        if left < before:
            note(f"floods: {before - left:,} of {before:,} flooded cells {reason}; left out.")
    if np.array_equal(known, flooded):
        raise InputError(
            "floods",
            "every cell that it knows of is flooded, so there is nothing to compare them with. "
            "In a raster, mark dry land 0, or give surveyed.",
        )
    return Labels(np.where(known, flooded, np.uint8(NO_CODE)), dry[known.flat[dry]])
