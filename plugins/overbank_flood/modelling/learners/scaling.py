"""Standardising features, for the learners that measure distances or penalise weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from overbank.api import Array, Saved


@dataclass(frozen=True)
class Scaling:
    centre: Array
    scale: Array

    @classmethod
    def learn(cls, features: Array) -> Self:
        spread = features.std(axis=0, dtype=float)
        varies = np.ptp(features, axis=0) > 0
        return cls(features.mean(axis=0, dtype=float), np.where(varies, spread, 1))

    @classmethod
    def load(cls, saved: Saved) -> Self:
        return cls(*(saved.arrays[name].reshape(saved.width) for name in ("centre", "scale")))

    @property
    def arrays(self) -> dict[str, Array]:
        return {"centre": self.centre, "scale": self.scale}

    def __call__(self, features: Array) -> Array:
        return np.asarray((features - self.centre) / self.scale)
