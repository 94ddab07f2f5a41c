"""Any kernel machine as a weighted sum over its stored samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from overbank.api import Array, Saved
from overbank_flood.compute import spans
from overbank_flood.modelling.learners.margin import Margin
from overbank_flood.modelling.learners.scaling import Scaling

KERNELS = ("linear", "poly", "rbf", "sigmoid")


@dataclass(frozen=True)
class Machine(Margin):
    scaling: Scaling
    vectors: Array
    weights: Array
    intercept: float
    kernel: str
    gamma: float
    coef0: float
    degree: int
    logistic: bool

    @property
    def arrays(self) -> dict[str, Array]:
        numbers = {name: getattr(self, name) for name in ("intercept", "gamma", "coef0", "degree")}
        numbers |= {"kernel": KERNELS.index(self.kernel), "vectors": self.vectors}
        arrays = {name: np.asarray(value) for name, value in numbers.items()}
        return self.scaling.arrays | arrays | {"weights": self.weights}

    def rescaled(self, slope: float, intercept: float) -> Self:
        return replace(
            self, weights=slope * self.weights, intercept=slope * self.intercept + intercept
        )

    def margin(self, features: Array) -> Array:
        from sklearn.metrics.pairwise import pairwise_kernels

        total = np.full(len(features), self.intercept)
        settings = {"gamma": self.gamma, "coef0": self.coef0, "degree": self.degree}
        for rows in spans(len(features), 256) if len(self.vectors) else ():
            scaled = self.scaling(features[rows])
            total[rows] += (
                pairwise_kernels(scaled, self.vectors, self.kernel, filter_params=True, **settings)
                @ self.weights
            )
        return total


def load(saved: Saved) -> Machine:
    arrays = saved.arrays
    vectors, weights = arrays["vectors"].astype(float), arrays["weights"].astype(float)
    if vectors.shape != (*weights.shape, saved.width) or weights.ndim != 1:
        raise ValueError("its support vectors are malformed")
    return Machine(
        Scaling.load(saved),
        vectors,
        weights,
        float(arrays["intercept"].item()),
        KERNELS[arrays["kernel"].item()],
        float(arrays["gamma"].item()),
        float(arrays["coef0"].item()),
        int(arrays["degree"].item()),
        logistic=saved.task == "classification",
    )
