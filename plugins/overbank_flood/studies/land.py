"""The land that a study is of: its factors, and which of its cells are mapped and surveyed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from overbank.api import Array, Context, Features, Raster, Stack
from overbank.api.grid import NO_CODE, Grid
from overbank.api.masks import mask
from overbank_flood.terrain.processes import factors

# Derived in every study, for the baselines, the samples and the picture, and used only if named.
SUPPORTING = ("elevation", "hand", "floodplain_index", "floodplain", "open_water", "sea")


@dataclass(frozen=True)
class Land:
    layers: Stack
    factors: Stack
    """The layers that a model learns from."""
    mapped: Array
    survey: Array | None

    @classmethod
    def derive(
        cls,
        names: Sequence[str],
        inputs: Mapping[str, Any],
        area: Raster | Features | None,
        surveyed: Raster | Features | None,
        context: Context,
    ) -> Self:
        """`inputs` are the others of the factors process."""
        named = *names, *(inputs.get("extra_names") or ())
        supporting = [name for name in SUPPORTING if name not in named]
        # A survey may reach beyond the area to be mapped, and is then all used.
        cut = area if surveyed is None else None
        layers = context.run(factors, names=[*names, *supporting], area=cut, **inputs).factors
        grid, mapped, survey = Grid.of(layers), layers["sea"].to_numpy() == 0, None
        if surveyed is not None:
            survey = mask("surveyed", surveyed, grid, context.note)
            mapped &= True if area is None else mask("area", area, grid, context.note)
        return cls(layers, layers.drop_vars(supporting), mapped, survey)

    @property
    def grid(self) -> Grid:
        return Grid.of(self.layers)

    @property
    def names(self) -> list[str]:
        return list(map(str, self.factors))

    @property
    def water(self) -> Raster | None:
        """Permanent water and the sea, which are never sampled or scored."""
        wet = self.layers["open_water"].compute()
        return wet if (wet.to_numpy() == 1).any() else None

    @property
    def sampled(self) -> Array:
        """The cells that may be in a sample."""
        dry = self.layers["open_water"].to_numpy() == 0
        return np.asarray(dry if self.survey is None else dry & self.survey)

    @property
    def floodplain(self) -> Array:
        return np.asarray((self.layers["floodplain"].to_numpy() == 1) & self.mapped)

    def clip(self, raster: Raster) -> Raster:
        """With no data beyond the land to be mapped."""
        if self.mapped.all():
            return raster
        blank = raster.dtype.type(raster.attrs.get("_FillValue", np.nan))
        return raster.copy(data=np.where(self.mapped, raster.to_numpy(), blank))

    def raster(self, cells: Array) -> Raster:
        return self.grid.raster(np.where(self.mapped, cells, np.uint8(NO_CODE)))

    def without_rain(self) -> Stack:
        """What remap needs."""
        return self.factors.drop_vars("rain", errors="ignore").map(self.clip, keep_attrs=True)
