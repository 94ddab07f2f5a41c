"""K nearest neighbours on standardised factors. The model is its samples."""

from dataclasses import dataclass

import numpy as np

from overbank.api import Array, InputError, Saved, Training
from overbank_flood.modelling.learners.scaling import Scaling
from overbank_flood.modelling.learners.settings import own_setting, require_known


@dataclass(frozen=True)
class Neighbours:
    scaling: Scaling
    samples: Array
    target: Array
    count: int
    by_distance: bool

    def __call__(self, features: Array) -> Array:
        from sklearn.neighbors import KNeighborsRegressor

        weights = "distance" if self.by_distance else "uniform"
        model = KNeighborsRegressor(self.count, weights=weights).fit(
            self.scaling(self.samples), self.target
        )
        return np.asarray(model.predict(self.scaling(features)))


def fit(training: Training) -> dict[str, Array]:
    require_known(training, ("n_neighbors", "weights"))
    count, _ = own_setting(training, "n_neighbors", 15, least=1)
    weights = training.parameters.get("weights", "distance")
    if weights not in ("distance", "uniform"):
        raise InputError("parameters", "weights must be distance or uniform")
    return Scaling.learn(training.features).arrays | {
        "samples": training.features,
        "target": training.target.astype(float),
        "count": np.array(min(count, len(training.target))),
        "by_distance": np.array(weights == "distance"),
    }


def load(saved: Saved) -> Neighbours:
    arrays = saved.arrays
    samples, target, count = arrays["samples"], arrays["target"], int(arrays["count"].item())
    shaped = target.ndim == 1 and samples.shape == (len(target), saved.width)
    if not (shaped and 1 <= count <= len(target) and np.isfinite(samples).all()):
        raise ValueError("its samples are malformed")
    return Neighbours(
        Scaling.load(saved), samples, target.astype(float), count, bool(arrays["by_distance"])
    )
