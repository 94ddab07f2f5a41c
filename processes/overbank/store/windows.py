"""Keeping stored results open, for requests that each read only a few cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from overbank.store.reference import ResultLostError, StoredOutput
from overbank.store.results import Store


@lru_cache(maxsize=32)
def kept_open(store: Store, stored: StoredOutput) -> Any:
    """An output's value. A raster holds none of its cells, and checks each chunk as it is read."""
    return store.open(stored, in_tiles=True)


@contextmanager
def closing_if_lost() -> Iterator[None]:
    """Read within this, so that a result which is then restored is opened afresh."""
    try:
        yield
    except ResultLostError:
        kept_open.cache_clear()
        raise
