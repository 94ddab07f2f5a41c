"""Cross-validation, on a pool of untouched cells or on a user's own samples.

Whatever is learned from data, the choice of non-flood samples included, is learned inside each
fold. The cells that a pool is scored on have been filtered by no sampler.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from overbank.api import Array, Document, Note, Table
from overbank_flood.compute import in_parallel
from overbank_flood.modelling import folds, metrics
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.folds import Blocks, Folds
from overbank_flood.modelling.ranking import Ranking, auc_interval
from overbank_flood.sampling.columns import Samples
from overbank_flood.sampling.design import Design
from overbank_flood.sampling.ground import positions_of
from overbank_flood.sampling.pool import Pool


@dataclass(frozen=True)
class Trial:
    """Rows and their folds, on which any number of methods can be compared."""

    samples: Samples
    scored: int
    """The first so many rows are scored on. Any others are only for training."""
    prevalence: float | None
    blocks: Blocks | None
    spatial: Folds | None
    shuffled: Folds
    seed: int
    choose: Callable[[Generator, Array | None], Table] | None = None
    """Makes a training set from the rows allowed. Without it, they are the training set."""

    @classmethod
    def of_samples(cls, samples: Samples, count: int, block_size: float | None, seed: int) -> Self:
        blocks = blocks_of(samples.table, block_size)
        return cls._of(samples, len(samples.table), None, blocks, count, seed)

    @classmethod
    def of_pool(
        cls, pool: Pool, count: int, block_size: float | None, seed: int, note: Note
    ) -> Self:
        size = block_size or folds.default_block_size(pool.surveyed_area)
        samples = Samples(pool.cells, list(pool.cells.attrs["factors"]), "label", "classification")
        blocks = Blocks.of(pool.positions, size, pool.scored)
        trial = cls._of(samples, pool.scored, pool.prevalence, blocks, count, seed)
        if (used := trial.headline.count) < count:
            note(f"The floods lie in only {used} blocks, so the score rests on {used} folds.")
        return trial

    @classmethod
    def _of(
        cls,
        samples: Samples,
        scored: int,
        prevalence: float | None,
        blocks: Blocks | None,
        count: int,
        seed: int,
    ) -> Self:
        generator, labels = np.random.default_rng(seed), samples.labels
        spatial = blocks.folds(labels, count, generator, scored) if blocks else None
        dealt = folds.random_folds(
            scored, None if labels is None else labels[:scored], count, generator
        )
        extra = generator.integers(dealt.max() + 1, size=len(samples.table) - scored)
        return cls(
            samples, scored, prevalence, blocks, spatial, Folds(np.append(dealt, extra)), seed
        )

    def sampled_by(self, design: Design, pool: Pool) -> Self:
        return replace(
            self, choose=lambda generator, allowed: design.choose(pool, generator, allowed)
        )

    @property
    def headline(self) -> Folds:
        """Blocks, if the rows have positions."""
        return self.spatial or self.shuffled

    @property
    def target(self) -> Array:
        return self.samples.values[: self.scored]

    def training(self, allowed: Array | None, *key: int) -> tuple[Table, Array | None]:
        """A training set and its blocks. With no `key`, the one that the sample process gives."""
        table = self.samples.table
        if self.choose:
            chosen = self.choose(
                np.random.default_rng([self.seed, *key] if key else self.seed), allowed
            )
        else:
            chosen = table if allowed is None else table[allowed]
        rows = table.index.get_indexer(chosen.index)
        return chosen, self.blocks.groups[rows] if self.blocks else None

    def ranking(self, scores: Array) -> Ranking:
        return Ranking.of(scores, self.target, self.prevalence)

    def measure(self, scores: Array) -> Document:
        return metrics.of_task(self.samples.task, scores, self.target, self.prevalence)

    def interval(self, scores: Array) -> list[float] | None:
        """95% of the AUCs that other draws of the blocks would give."""
        if self.blocks is None or self.samples.task != "classification":
            return None
        return auc_interval(scores, self.target, self.blocks.groups[: self.scored], self.seed)


class Run(NamedTuple):
    """Methods that share folds and training sets."""

    trial: Trial
    folds: Folds
    methods: Sequence[Method]


class Outcome(NamedTuple):
    scores: Array
    """For each scored row, from a model that never saw its fold."""
    folds: list[Document]
    """Each fold's training time, and its AUC or R² in training and held out."""


def cross_validate(runs: Sequence[Run], progress: Callable[[float], None]) -> list[list[Outcome]]:
    """An outcome for each method of each run. All their folds share the cores, and the workers."""
    tasks = [(run, fold) for run in runs for fold in range(run.folds.count)]
    started = iter(range(len(tasks)))

    def next_fold(number: int) -> list[Outcome]:
        progress(next(started) / len(tasks))
        return result(number)

    with runs[0].methods[0].context.share(_hold_out, tasks) as result:
        found = iter(in_parallel(next_fold, range(len(tasks))))
    outcomes = []
    for trial, split, methods in runs:
        outcomes.append([Outcome(np.empty(trial.scored, np.float32), []) for _ in methods])
        for fold in range(split.count):
            for whole, part in zip(outcomes[-1], next(found), strict=True):
                whole.scores[split.fold_of[: trial.scored] == fold] = part.scores
                whole.folds.extend(part.folds)
    return outcomes


def _hold_out(task: tuple[Run, int]) -> list[Outcome]:
    """Each method's outcome on one fold."""
    (trial, split, methods), fold = task
    chosen, groups = trial.training(split.training(split.fold_of == fold), fold + 1)
    held = np.flatnonzero(split.fold_of[: trial.scored] == fold)
    unseen, seen = trial.samples.table.iloc[held], chosen[:: len(chosen) // 1000 + 1]
    outcomes = []
    for method in methods:
        start = time.perf_counter()
        fitted = method.fit(chosen, groups)
        seconds = time.perf_counter() - start
        scores = fitted.predict(unseen)
        training = metrics.skill(method.task, fitted.predict(seen), seen[method.target].to_numpy())
        skill = metrics.skill(method.task, scores, trial.target[held])
        row = {"fold": fold + 1, "training": training, "held_out": skill, "seconds": seconds}
        outcomes.append(Outcome(scores, [row]))
    return outcomes


def blocks_of(table: Table, size: float | None) -> Blocks | None:
    if "geometry" not in table:
        return None
    positions = positions_of(table)
    return Blocks.of(positions, size or folds.default_block_size(folds.hull_area(positions)))


def own_scores(trial: Trial, method: Method, progress: Callable[[float], None]) -> Document:
    """Plain names are scores on held-out blocks; names ending in _random, on random folds."""
    splits = {"": trial.spatial, "_random": trial.shuffled}
    runs = {suffix: Run(trial, split, [method]) for suffix, split in splits.items() if split}
    scores: Document = {"samples": trial.scored, "folds": trial.headline.count}
    for suffix, (outcome,) in zip(runs, cross_validate(list(runs.values()), progress), strict=True):
        scores |= {name + suffix: value for name, value in trial.measure(outcome.scores).items()}
    if trial.blocks:
        scores["block_size"] = trial.blocks.size
    if method.task == "classification":
        scores["floods"] = int(trial.target.sum())
        scores["meaning"] = (
            "Scored on the samples given, so a sampler that picks easy non-flood cells flatters "
            "it. cross-validate scores on untouched cells."
        )
    return scores
