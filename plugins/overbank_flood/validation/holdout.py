"""The papers' kind of score: train on 70% of a sampler's own samples, and test on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from overbank.api import Array, Document, Table
from overbank_flood.compute import in_parallel
from overbank_flood.modelling import metrics
from overbank_flood.modelling.fitting import Fitted, Method
from overbank_flood.modelling.trial import Trial

TEST_SHARE = 0.3


@dataclass(frozen=True)
class Holdout:
    fitted: Fitted
    samples: Table
    predicted: Array
    tested: Array
    """Which samples were held back."""

    @property
    def test(self) -> Document:
        return self._scores(self.tested)

    @property
    def tests(self) -> tuple[Array, Array]:
        """The true and predicted values of the samples held back."""
        return self.target[self.tested], self.predicted[self.tested]

    @property
    def training(self) -> Document:
        return self._scores(~self.tested)

    @property
    def target(self) -> Array:
        return np.asarray(self.samples[self.fitted.about.target])

    def _scores(self, rows: Array) -> Document:
        return metrics.of_task(self.fitted.about.task, self.predicted[rows], self.target[rows])


def hold_out(trial: Trial, methods: Sequence[Method]) -> list[Holdout]:
    samples, groups = trial.training(None)
    classes = samples[trial.samples.target] * (trial.samples.task == "classification")
    generator, tested = np.random.default_rng(trial.seed), np.zeros(len(samples), bool)
    for each in np.unique(classes):
        rows = np.flatnonzero(classes == each)
        tested[generator.permutation(rows)[: max(round(TEST_SHARE * len(rows)), 1)]] = True

    def one(method: Method) -> Holdout:
        fitted = method.finish(samples[~tested], None if groups is None else groups[~tested])
        return Holdout(fitted, samples, fitted.predict(samples), tested)

    return in_parallel(one, methods)
