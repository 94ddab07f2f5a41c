"""Access to the stored output behind a collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from overbank.core.errors import InputError
from overbank.core.grid import Bounds
from overbank.core.legend import Legend
from overbank.core.types import RASTER, Stack
from overbank.store.manifest import Output
from overbank.store.reference import StoredOutput
from overbank.store.results import Store


@dataclass(frozen=True)
class CollectionData:
    store: Store
    stored: StoredOutput
    about: Output = field(compare=False)

    @property
    def bounds(self) -> Bounds:
        """In degrees. Only an output that has them is a collection."""
        assert self.about.bounds
        return self.about.bounds

    def layer(self, name: str | None) -> str:
        """Check a layer's name and return it. With no name, return the first layer's."""
        if not self.about.layers:
            raise InputError("collection", "it holds features, which are under /items")
        if name and name not in self.about.layers:
            raise InputError("properties", f"choose one of {', '.join(self.about.layers)}")
        return name or next(iter(self.about.layers))

    @contextmanager
    def rasters(self) -> Iterator[Stack]:
        with self.store.reading(self.stored) as value:
            is_one = self.stored.data_type == RASTER
            yield value.to_dataset(name=self.stored.output) if is_one else value

    def file(self, layer: str) -> Path:
        return self.store.export(self.stored, layer)

    @lru_cache(maxsize=256)  # noqa: B019 - a result never changes, and this holds no data
    def legend(self, layer: str) -> Legend:
        with self.rasters() as stack:
            return Legend.of(stack[layer])
