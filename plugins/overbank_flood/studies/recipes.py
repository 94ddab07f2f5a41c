"""Recipes. A recipe is only a set of defaults: any input of the study overrides its part."""

from dataclasses import dataclass, field
from typing import Any

from overbank_flood.modelling.inputs import LEARNER
from overbank_flood.sampling.inputs import MAX_FLOODS, RATIO, SAMPLER
from overbank_flood.terrain.catalogue import DEFAULT_NAMES


@dataclass(frozen=True)
class Recipe:
    names: tuple[str, ...] = DEFAULT_NAMES
    sampler: str = SAMPLER
    ratio: float = RATIO
    max_floods: int = MAX_FLOODS
    learner: str = LEARNER
    parameters: dict[str, Any] = field(default_factory=dict)
    method: str = "natural-breaks"


RECIPES = {"default": Recipe()}
