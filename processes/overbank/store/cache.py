"""The eviction rule for results that can be recomputed: the least recently used go first."""

from collections.abc import Mapping
from itertools import accumulate

DEFAULT_MB = 2048


def entries_to_evict(sizes: Mapping[str, int], megabytes: int) -> list[str]:
    """Return the entries that do not fit, given their sizes in bytes from newest to oldest."""
    totals = accumulate(sizes.values())
    return [name for name, total in zip(sizes, totals, strict=True) if total > megabytes * 2**20]
