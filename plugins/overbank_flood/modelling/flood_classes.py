"""Classes that mean something: each holds a stated share of the floods on land never trained on."""

import json
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np
from scipy.special import expit, logit

from overbank.api import Array, Model, Predictor, Table
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.learners.anchored import Anchored

CAUGHT = np.array([0.99, 0.95, 0.8, 0.5])
"""The share of floods above each break."""
METHOD = "flood-shares"

# With this much say, a record sets each break alone. To call land low takes the most.
FULL_SAY = np.array([0.9, 0.9, 0.3, 0.3])


def keeping_classes(model: Model, method: str, breaks: list[float], floor: float | None) -> Model:
    """A model remembers its classes, so that a later map can have the same."""
    classing = {"method": method, "breaks": breaks, "floor": floor}
    return replace(model, metadata=model.metadata | {"classing": classing})


def classed_by(method: str | None, fitted: FittedModel, held_out: Table | None) -> Model:
    """`held_out` has the `label` and `score` of cells that were held out.

    Only this module's method can fix the breaks before there is a map. With no `method`, it is used
    if the model is anchored to terrain.
    """
    if not (method == METHOD if method else is_anchored(fitted.predictor)):
        metadata = {key: each for key, each in fitted.model.metadata.items() if key != "classing"}
        return replace(fitted.model, metadata=metadata)
    floods = None if held_out is None else held_out.query("label == 1")["score"].to_numpy()
    return keeping_classes(fitted.model, METHOD, flood_breaks(fitted.predictor, floods), None)


def classify_inputs(model: Model, method: str, floor: float | None) -> dict[str, Any]:
    """For the classify process: the model's own breaks, or else the method that finds some."""
    own = (model.metadata.get("classing") or {}).get("breaks")
    return ({"breaks": own} if own else {"method": method}) | {"floor": floor}


def breaks_attribute(model: Model) -> dict[str, str]:
    """For the model's map, so that classifying it gives the model's own classes."""
    classing = model.metadata.get("classing")
    kept = isinstance(classing, dict) and classing.get("method") == METHOD
    return {"breaks": json.dumps(model.metadata["classing"]["breaks"])} if kept else {}


def is_anchored(predictor: Predictor) -> TypeGuard[Anchored]:
    return isinstance(predictor, Anchored) and len(predictor.terrain_breaks) > 0


def flood_breaks(predictor: Predictor, held_out: Array | None) -> list[float]:
    """From the scores of floods that were held out, and for an anchored model from terrain too.

    A small or clustered record is scored too kindly, which would make the upper classes narrow.
    """
    breaks = np.full(len(CAUGHT), np.inf)
    if held_out is not None:
        lowest = np.quantile(held_out, 1 - CAUGHT, method="lower").astype(float)
        breaks = logit(lowest.clip(1e-30, 1 - 1e-7))
    if is_anchored(predictor):
        terrain, say = predictor.terrain_breaks, np.minimum(predictor.say / FULL_SAY, 1)
        blend = terrain if held_out is None else terrain + say * (breaks - terrain)
        breaks = np.minimum(breaks, blend)
        if predictor.floodplain >= 0:
            breaks[0] = min(breaks[0], predictor.floor)
    breaks = np.minimum.accumulate(breaks[::-1])[::-1]
    # A value at a break is in the class below it, and no two breaks may be equal.
    scores = expit(breaks) * (1 - 1e-6 * np.arange(len(breaks), 0, -1))
    return [float(each) for each in scores.astype(np.float32)]
