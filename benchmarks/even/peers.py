"""A peer is the heart of a process, as a few lines on the usual libraries, from the same files.

It skips what Overbank adds: no data, alignment, checks, applicability, baselines and notes.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio

from overbank.api import Array

LEAST_AGREEMENT = 0.9


class Peer(NamedTuple):
    library: str
    function: Callable[..., Any]
    """From a process's inputs to the numbers that are compared."""
    ours: Callable[[Any], Any]
    """From the process's result to the same numbers."""
    compared: str
    within: float

    def agreement(self, result: Any, answer: Any) -> str:
        """Stop the run unless nine tenths of the numbers agree."""
        ours, theirs = (np.asarray(each, float).ravel() for each in (self.ours(result), answer))
        share = np.isclose(ours, theirs, rtol=0, atol=self.within, equal_nan=True).mean()
        found = f"{self.compared}: {share:.0%}" + f" within {self.within:g}" * bool(self.within)
        if share < LEAST_AGREEMENT:
            raise SystemExit(f"{self.function.__name__} disagrees with {self.library}. {found}")
        return found


PEERS: dict[str, Peer] = {}


def peer(
    library: str, compared: str, ours: Callable[[Any], Any], within: float = 0
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        PEERS[function.__name__.replace("_", "-")] = Peer(library, function, ours, compared, within)
        return function

    return register


def bands(path: Path) -> Array:
    with rasterio.open(path, num_threads="all_cpus") as file:
        return file.read().squeeze()


def place(path: Path) -> dict[str, Any]:
    with rasterio.open(path) as file:
        return {"out_shape": file.shape, "transform": file.transform}
