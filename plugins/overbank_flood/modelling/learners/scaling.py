"""Standardising features, for the learners that measure distances or penalise weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from overbank.api import Array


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
    def load(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["centre"], arrays["scale"])

    @property
    def arrays(self) -> dict[str, Array]:
        return {"centre": self.centre, "scale": self.scale}

    def __call__(self, features: Array) -> Array:
        return np.asarray((features - self.centre) / self.scale)
