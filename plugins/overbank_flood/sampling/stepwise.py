"""Forward selection by AIC, of logistic regression for a class and least squares for an amount."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from overbank.api import Array, Table
from overbank_flood.sampling.screening import Blocks

type Term = tuple[str, ...]

MOST_INTERACTIONS = 10
# A quick test ranks the candidates at each step, and this many of the best are fitted in full.
SHORTLIST = 5


@dataclass(frozen=True)
class Fit:
    columns: Array
    target: Array
    binary: bool
    weights: Array

    @classmethod
    def empty(cls, target: Array, binary: bool) -> Self:
        return cls(np.empty((len(target), 0)), target, binary, np.empty(0)).adding(
            np.ones((len(target), 1))
        )

    def adding(self, block: Array) -> Self:
        """Newton's method from the weights so far, halving any step that overshoots."""
        columns = np.hstack([self.columns, block])
        weights = np.append(self.weights, np.zeros(block.shape[1]))
        fit = type(self)(columns, self.target, self.binary, weights)
        for _ in range(50):
            residuals, variances = fit.residuals
            step = _solve(columns.T * variances @ columns, columns.T @ residuals)
            tries = (
                type(self)(columns, self.target, self.binary, fit.weights + step / 2**halvings)
                for halvings in range(12)
            )
            before, fit = fit, next((each for each in tries if each.aic <= fit.aic), fit)
            if before.aic - fit.aic < 1e-4:
                break
        return fit

    @cached_property
    def aic(self) -> float:
        fitted, count = self.columns @ self.weights, len(self.target)
        if self.binary:
            deviance = 2 * np.sum(np.logaddexp(0, fitted) - self.target * fitted)
        else:
            error = max(np.mean((self.target - fitted) ** 2), 1e-20 * self.target.var())
            deviance = count * (np.log(2 * np.pi * error) + 1)
        return float(deviance + 2 * len(self.weights))

    @cached_property
    def residuals(self) -> tuple[Array, Array]:
        """The residuals, and the variance that the model expects of each."""
        fitted = self.columns @ self.weights
        if self.binary:
            return self.target - expit(fitted), expit(fitted) * expit(-fitted)
        return self.target - fitted, np.ones(len(fitted))

    def score_test(self, block: Array) -> float:
        """About how far a block would lower the AIC: Rao's score test."""
        residuals, variances = self.residuals
        weighted = block.T * variances
        shared = weighted @ self.columns
        information = weighted @ block - shared @ self._covariance @ shared.T
        score = block.T @ residuals
        scale = 1 if self.binary else max(np.mean(residuals**2), 1e-300)
        return float(score @ _solve(information, score) / scale - 2 * block.shape[1])

    @cached_property
    def _covariance(self) -> Array:
        return np.linalg.pinv(self.columns.T * self.residuals[1] @ self.columns, hermitian=True)


def forward(blocks: Blocks, target: Array, binary: bool, interactions: bool) -> Table:
    """Each step's term and AIC. An interaction may enter once either of its factors is in."""
    fit = Fit.empty(target.astype(float), binary)
    chosen: dict[Term, float] = {(): fit.aic}

    def columns(term: Term) -> Array:
        if len(term) == 1:
            return blocks[term[0]]
        first, second = (blocks[name] for name in term)
        return np.reshape(first[:, :, np.newaxis] * second[:, np.newaxis], (len(target), -1))

    while True:
        terms: list[Term] = [(name,) for name in blocks]
        if interactions and sum(len(term) == 2 for term in chosen) < MOST_INTERACTIONS:
            terms += [pair for pair in combinations(blocks, 2) if _may_enter(pair, chosen, blocks)]
        terms = [term for term in terms if term not in chosen]
        terms.sort(key=lambda term: -fit.score_test(columns(term)))
        fits = {term: fit.adding(columns(term)) for term in terms[:SHORTLIST]}
        best = min(fits, key=lambda term: fits[term].aic, default=None)
        if best is None or fits[best].aic >= fit.aic or len(fits[best].weights) > len(target) / 3:
            break
        fit = fits[best]
        chosen[best] = fit.aic
    return pd.DataFrame(
        {
            "step": range(len(chosen)),
            "factor": [term[0] if term else "(intercept)" for term in chosen],
            "times": [term[1] if len(term) == 2 else None for term in chosen],
            "aic": list(chosen.values()),
        }
    )


def _may_enter(pair: Term, chosen: dict[Term, float], blocks: Blocks) -> bool:
    """The product of two wide factors would have too many columns for the samples to fit."""
    return (
        any((name,) in chosen for name in pair) and min(blocks[name].shape[1] for name in pair) < 3
    )


def _solve(matrix: Array, values: Array) -> Array:
    return np.asarray(np.linalg.pinv(matrix, 1e-10, hermitian=True) @ values)
