"""Recipes. A recipe is only a set of defaults: any input of the study overrides its part."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from overbank_flood.modelling.inputs import LEARNER, SEARCH_FOLDS
from overbank_flood.sampling.inputs import MAX_FLOODS, RATIO, SAMPLER
from overbank_flood.terrain.catalogue import DEFAULT_NAMES
from overbank_flood.validation.inputs import Variant


@dataclass(frozen=True)
class Recipe:
    names: tuple[str, ...] = DEFAULT_NAMES
    sampler: str = SAMPLER
    ratio: float = RATIO
    max_floods: int = MAX_FLOODS
    learner: str = LEARNER
    parameters: dict[str, Any] = field(default_factory=dict)
    search: str = "none"
    space: dict[str, Any] | None = None
    search_folds: int = SEARCH_FOLDS
    method: str = "natural-breaks"
    floor: float | None = None
    variants: dict[str, Variant] = field(default_factory=dict)
    """With `samplers`, what the report compares."""
    samplers: tuple[str, ...] = ()

    def overridden(self, **given: Any) -> Self:
        """Settings for the recipe's learner do not carry over to another."""
        given = {name: value for name, value in given.items() if value is not None}
        if given.get("learner", self.learner) != self.learner:
            given = {"parameters": {}, "search": "none", "space": None} | given
        elif self.space and "space" not in given:
            fixed = self.space if given.get("search") == "none" else given.get("parameters", ())
            given["space"] = {name: each for name, each in self.space.items() if name not in fixed}
            if not given["space"]:
                given["search"] = "none"
        return replace(self, **given)


# The paper states no settings for its learners. These keep its sixteen models to a few minutes.
_TREES: dict[str, dict[str, Any]] = {
    "random-forest": {"n_estimators": 100},
    "adaboost": {"n_estimators": 50},
    "gbdt": {"max_features": "sqrt"},
}
_STACK = {"estimators": _TREES, "final_estimator": "logistic", "cv": 3}

_PENALTIES = {"C": [0.1, 1.0, 10.0, 100.0]}
_RBF = _PENALTIES | {"gamma": [0.03, 0.1, 0.3]}


def _lssvm(kernel: str, space: dict[str, Any]) -> Variant:
    parameters = {"kernel": kernel}
    return Variant(
        learner="lssvm", parameters=parameters, search="grid", space=space, search_folds=10
    )


RECIPES = {
    "default": Recipe(),
    "zijiang": Recipe(
        names=(
            *("elevation", "slope", "aspect", "curvature"),
            *("spi", "twi", "river_distance", "drainage_density"),
        ),
        sampler="fr-ocsvm",
        ratio=1,
        max_floods=2000,
        learner="stacking",
        parameters=_STACK,
        variants={
            name: Variant(parameters=each) for name, each in (_TREES | {"stacking": _STACK}).items()
        },
        samplers=("buffer", "fr-buffer", "ocsvm", "fr-ocsvm"),
    ),
    "yunnan": Recipe(
        names=("elevation", "slope", "drainage_density", "twi"),
        ratio=1,
        max_floods=500,
        learner="lssvm",
        search="grid",
        space=_RBF,
        search_folds=10,
        method="equal-intervals",
        variants={
            "lssvm, linear": _lssvm("linear", _PENALTIES),
            "lssvm, RBF": _lssvm("rbf", _RBF),
            "lssvm, polynomial": _lssvm("poly", _PENALTIES),
            "logistic": Variant(),
        },
    ),
    "seoul": Recipe(
        names=(
            *("elevation", "slope", "profile_curvature", "plan_curvature"),
            *("twi", "spi", "river_distance"),
        ),
        sampler="all-cells",
        learner="logistic",
        floor=0.02,
        variants={
            "without rain": Variant(learner="logistic", without=["rain"]),
            "with rain": Variant(learner="logistic"),
        },
    ),
}
