"""Fitting a learner to a table of samples, and opening the model again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from overbank.api import (
    Array,
    Context,
    InputError,
    Model,
    Predictor,
    Saved,
    Table,
    Task,
    Training,
)
from overbank_flood.modelling.encoding import Encoder


class About(BaseModel):
    """A model's metadata."""

    task: Task
    target: str
    factors: list[str]
    encoder: Encoder
    parameters: dict[str, Any]
    samples: int


@dataclass(frozen=True)
class Fitted:
    model: Model
    about: About
    predictor: Predictor

    @classmethod
    def open(cls, model: Model, context: Context) -> Self:
        if model.learner not in context.learners:
            raise InputError(
                "model", f"it needs the learner {model.learner}, which is not installed"
            )
        try:
            about = About.model_validate(model.metadata)
            saved = Saved(model.arrays, about.task, len(about.encoder.owners), context.learners)
            predictor = context.learners[model.learner].load(saved)
            predictor(np.zeros((1, saved.width), np.float32))
        except (ValueError, LookupError, TypeError) as error:
            raise InputError("model", f"it is damaged: {error!r:.200}") from None
        return cls(model, about, predictor)

    def predict(self, table: Table) -> Array:
        return self.score(self.about.encoder.encode_table("factors", table)[0])

    def score(self, features: Array) -> Array:
        return np.asarray(self.predictor(features), np.float32)


@dataclass(frozen=True)
class Method:
    """Everything about a fit but its samples."""

    learner: str
    parameters: Mapping[str, Any]
    names: Sequence[str]
    seed: int
    context: Context
    task: Task = "classification"
    target: str = "label"

    def fit(self, samples: Table, groups: Array | None = None) -> Fitted:
        learner = self.context.learners[self.learner]
        if self.task not in learner.tasks:
            raise InputError("learner", f"{self.learner} cannot do {self.task}")
        encoder = Encoder.learn(samples, self.names, self.context.factors)
        features, _ = encoder.encode_table("samples", samples)
        training = Training(
            features=np.ascontiguousarray(features),
            target=samples[self.target].to_numpy(int if self.task == "classification" else float),
            task=self.task,
            parameters=self.parameters,
            seed=self.seed,
            groups=groups,
            learners=self.context.learners,
        )
        try:
            arrays = learner.fit(training)
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            culprit = "parameters" if self.parameters else "samples"
            reason = str(error).partition("Stack trace")[0].strip()
            raise InputError(culprit, f"{self.learner} could not be fitted: {reason}") from None
        about = About(
            task=self.task,
            target=self.target,
            factors=encoder.names,
            encoder=encoder,
            parameters=dict(self.parameters),
            samples=len(samples),
        )
        return Fitted.open(Model(self.learner, about.model_dump(), arrays), self.context)
