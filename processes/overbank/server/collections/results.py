"""A result as the views of a collection need it."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from overbank.api import InputError, Raster
from overbank.api.legend import Legend
from overbank.api.types import RASTER
from overbank.store.manifest import Output
from overbank.store.reference import Stored
from overbank.store.results import Store


@dataclass(frozen=True)
class Placed:
    store: Store
    stored: Stored
    about: Output = field(compare=False)

    def layer(self, name: str | None) -> str:
        """By default the first."""
        if not self.about.layers:
            raise InputError("collection", "it holds features, which are under /items")
        if name and name not in self.about.layers:
            raise InputError("properties", f"choose one of {', '.join(self.about.layers)}")
        return name or next(iter(self.about.layers))

    def open(self) -> Any:
        return self.store.open(self.stored)

    def raster(self, layer: str) -> Raster:
        raster: Raster = self.open() if self.stored.data_type == RASTER else self.open()[layer]
        return raster

    def file(self, layer: str) -> Path:
        return self.store.export(self.stored, layer)

    @lru_cache(maxsize=256)  # noqa: B019 - a result never changes, and this holds no data
    def legend(self, layer: str) -> Legend:
        return Legend.of(self.raster(layer))
