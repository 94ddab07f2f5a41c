"""Stacking: a final learner on the members' out-of-fold predictions.

As in scikit-learn, `estimators` are the members and `final_estimator` is the one on top. Each is a
learner's name, or `{name: parameters}`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from overbank.api import Array, InputError, Learner, Predictor, Saved, Training
from overbank_flood.compute import in_parallel
from overbank_flood.modelling.folds import inner_folds, out_of_fold
from overbank_flood.modelling.learners.margin import Margin
from overbank_flood.modelling.learners.settings import own_setting, require_known

DEFAULTS = {
    "classification": (["random-forest", "adaboost", "gbdt"], "logistic"),
    "regression": (["knn", "random-forest", "xgboost"], "lasso"),
}
MOST_MEMBERS = 20


@dataclass(frozen=True)
class Stack(Margin):
    members: Sequence[Predictor]
    final: Predictor

    @property
    def logistic(self) -> bool:
        return isinstance(self.final, Margin) and bool(self.final.logistic)

    def margin(self, features: Array) -> Array:
        votes = np.array([member(features) for member in self.members], np.float32).T
        return self.final.margin(votes) if isinstance(self.final, Margin) else self.final(votes)


@dataclass(frozen=True)
class Part:
    learner: Learner
    parameters: Mapping[str, Any]

    def fit(self, training: Training) -> dict[str, Array]:
        return self.learner.fit(replace(training, parameters=self.parameters))

    def out_of_fold(self, training: Training, folds: Array) -> Array:
        return out_of_fold(self.learner, replace(training, parameters=self.parameters), folds)


def fit(training: Training) -> dict[str, Array]:
    require_known(training, ("estimators", "final_estimator", "cv"))
    training = replace(training, only_ranked=False)
    usual_members, usual_final = DEFAULTS[training.task]
    members = _parts(training.parameters.get("estimators", usual_members), training)
    final, *spare = _parts(training.parameters.get("final_estimator", usual_final), training)
    if spare:
        raise InputError("parameters", "final_estimator must be one learner")
    if len(members) > MOST_MEMBERS:
        raise InputError("parameters", f"estimators may name at most {MOST_MEMBERS} learners")
    folds = inner_folds(training, own_setting(training, "cv", 5, least=2)[0])
    votes = np.column_stack([member.out_of_fold(training, folds) for member in members])
    fitted = in_parallel(lambda member: member.fit(training), members)
    fitted.append(final.fit(replace(training, features=votes.astype(np.float32), names=())))
    return {
        f"{place}/{part.learner.name}/{name}": array
        for place, (part, arrays) in enumerate(zip([*members, final], fitted, strict=True))
        for name, array in arrays.items()
    }


def load(saved: Saved) -> Stack:
    parts: dict[tuple[int, str], dict[str, Array]] = {}
    for key, array in saved.arrays.items():
        place, learner, name = key.split("/", 2)
        parts.setdefault((int(place), learner), {})[name] = array

    def one(part: tuple[int, str], width: int) -> Predictor:
        if part[1] not in saved.learners:
            raise InputError("model", f"it needs the learner {part[1]}, which is not installed")
        return saved.learners[part[1]].load(replace(saved, arrays=parts[part], width=width))

    *members, final = sorted(parts)
    return Stack([one(member, saved.width) for member in members], one(final, len(members)))


def _parts(given: Any, training: Training) -> list[Part]:
    if isinstance(given, list | tuple) and given:
        return [part for each in given for part in _parts(each, training)]
    named = {given: {}} if isinstance(given, str) else given
    if not (named and isinstance(named, Mapping)):
        raise InputError("parameters", "give a learner as its name, or as {name: parameters}")
    able = [name for name, each in training.learners.items() if training.task in each.tasks]
    for name in named:
        if name not in able:
            raise InputError("parameters", f"{name!r} is not one of {', '.join(able)}")
        # Each level multiplies the fits by its folds.
        if name == "stacking" and "stacking" in str(named[name]):
            raise InputError("parameters", "estimators may nest stacks only two deep")
    return [Part(training.learners[name], dict(each or {})) for name, each in named.items()]
