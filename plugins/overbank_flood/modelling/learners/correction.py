"""Fitting the anchored model: what a record corrects in the floodplain index.

A learner left to itself redraws the survey, since no record is not the same as dry. This one learns
only a correction. That can never favour high or distant ground, and it is dropped if it does harm
on blocks of land that it never saw.
"""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from overbank.api import Array, Training
from overbank_flood.modelling.learners import xgboost
from overbank_flood.modelling.learners.anchored import (
    HIGH,
    INDEX_OFFSET,
    INDEX_SCALE,
    MEDIUM,
    STEEPNESS,
    Anchored,
    Floor,
)
from overbank_flood.modelling.learners.logistic_fit import group_offsets, ridge, signed_ridge
from overbank_flood.modelling.learners.settings import configured
from overbank_flood.modelling.learners.trees import Tree, Trees
from overbank_flood.terrain import INDEX_BREAKS, INDEX_PARTS

INDEX = "floodplain_index"

# The way that each factor may move the map. Any other is free, and is left to the trees.
RISING = (INDEX, "floodplain", *INDEX_PARTS, "main_river_area", "rain")
HEIGHTS = ("hand", "main_river_height", "relative_elevation")
DISTANCES = ("sea_distance", "main_river_direct_distance")
FALLING = (*HEIGHTS, *DISTANCES, "elevation", "main_river_distance")
# These also have a term each, on a scale in their own unit.
SCALES = dict.fromkeys(INDEX_PARTS, 0.5) | dict.fromkeys(HEIGHTS, 2) | dict.fromkeys(DISTANCES, 400)
# The trees leave these alone. A step in the first could favour higher ground, and one in the second
# would draw a line across the land.
STEPLESS = ("relative_elevation", "sea_distance")

# Lifted land keeps its order, within this much of the margin.
ROOM = 0.02
FLOORS = {
    "floodplain": (0.5, MEDIUM, ROOM),
    # A short record, or a defence, is no safety from the sea.
    "tidal_potential": (INDEX_BREAKS[2], HIGH, ROOM),
}

# However many dry cells are drawn, together they count this many times the floods.
DRY_WEIGHT = 3
# The cells of one flood say much the same, so a record counts as at most this many.
MOST_EVIDENCE = 1000
MOST_DRY = 14_000
PENALTY, BLOCK_PENALTY = 2, 6
# The log-odds rise at least this fast with the margin of terrain.
LEAST_SLOPE = 0.25
# A few stray reports must not raise the whole map.
FEWEST_TO_SHIFT = 20
FOLDS = 3
# The correction's full share. It keeps that until it raises the held-out error by the tolerance,
# which is about the noise in that error, and it has none at three times as much.
SHARE, TOLERANCE = 0.85, 0.1

DEFAULTS = xgboost.DEFAULTS | {
    "n_estimators": 20,
    "max_depth": 3,
    "learning_rate": 0.3,
    "max_bin": 64,
    # Nothing is subsampled, so that like data give a like map.
    "subsample": 1,
    "colsample_bytree": 1,
}
NO_TREES = Tree(*np.array([[-1], [-1], [0], [0], [0], [1]]))


def fit(training: Training) -> dict[str, Array]:
    """With no flood among the samples, the model is terrain alone.

    Without the index, or for an amount, there is nothing to be anchored to, and only trees.
    """
    names = list(training.names) or [""] * training.features.shape[1]
    signs = np.array([(name in RISING) - (name in FALLING) for name in names])
    if training.task == "regression":
        return xgboost.fit(training)
    if INDEX not in names:
        rain = {"monotone_constraints": [int(name == "rain") for name in names]}
        return xgboost.fit(replace(training, parameters=rain | dict(training.parameters)))
    scales = np.array([(SCALES | {INDEX: INDEX_SCALE}).get(name, 1.0) for name in names])
    terms = np.arcsinh(training.features / scales)
    weights = STEEPNESS * (np.array(names) == INDEX).astype(float)
    start, grown, odds = INDEX_OFFSET, [NO_TREES], np.array([0.0, 1.0])
    if training.target.any():
        evidence = Evidence.of(training, terms, start + terms @ weights, signs)
        linear, boosted, share = evidence.correction()
        share /= evidence.slope
        start, weights = start + share * linear[0], weights + share * linear[1:]
        grown += [tree._replace(value=share * tree.value) for tree in boosted]
        margins = Trees.join(grown, start, logistic=False).margin(training.features)
        margins = margins + terms @ weights
        start += (shift := _shift(margins, training))
        odds = _likelihood_ratio(margins + shift, training.target == 1)
    floors = [Floor(names.index(name), *each) for name, each in FLOORS.items() if name in names]
    return Anchored(
        trees=Trees.join(grown, start, logistic=False),
        weights=weights,
        scales=scales,
        centres=weights * terms.mean(axis=0),
        floors=np.reshape(floors, (-1, len(Floor._fields))),
        odds=odds,
    ).arrays


class Correction(NamedTuple):
    """In log-odds."""

    linear: Array
    """An intercept, and a weight for each term."""
    trees: list[Tree]
    share: float


@dataclass(frozen=True)
class Evidence:
    """The samples that a correction is learned from."""

    training: Training
    terms: Array
    signs: Array
    counts: Array
    terrain: Array
    """The margin of terrain alone."""
    slope: float
    """How fast the log-odds rise with that."""
    expected: Array
    """The log-odds before any correction."""

    @classmethod
    def of(cls, training: Training, terms: Array, terrain: Array, signs: Array) -> Self:
        flooded = training.target == 1
        counts = _counts(flooded)
        intercept, slope = ridge(terrain[:, np.newaxis], flooded, counts, 0, PENALTY, prior=1)
        if slope < LEAST_SLOPE:
            slope = LEAST_SLOPE
            (intercept,) = ridge(terms[:, []], flooded, counts, slope * terrain)
        expected = intercept + slope * terrain
        # Hilltops teach little, so a few stand for many.
        chance = np.clip(30 * expit(expected), max(0.03, min(1, 3000 / len(flooded))), 1)
        chance = np.where(flooded, 1, chance * min(1, MOST_DRY / chance[~flooded].sum()))
        kept = np.random.default_rng(0).random(len(chance)) < chance
        training, counts, expected = training.rows(kept), (counts / chance)[kept], expected[kept]
        # One district may be better surveyed than another, so terrain is compared within each. But
        # a layer such as rain may differ only between districts.
        if training.groups is not None and signs.all() and "rain" not in training.names:
            few = _as_evidence(counts, flooded[kept])
            expected += group_offsets(training.groups, flooded[kept], few, expected, BLOCK_PENALTY)
        return cls(training, terms[kept], signs, counts, terrain[kept], slope, expected)

    def correction(self) -> Correction:
        """The trees are the mean of those of the folds, so that none is grown only for a test.

        They are added to the whole record's terms, so a fold may use no term that those lack.
        """
        everything = np.ones(len(self.counts), bool)
        whole = self._linear(everything, np.isin(self.training.names, list(SCALES)))
        if len(folds := self._folds()) < 2:
            return Correction(whole, [], SHARE)
        held_out, trees = np.empty(len(self.counts)), []
        for held in folds:
            linear = self._linear(~held, whole[1:] != 0)
            change = linear[0] + self.terms @ linear[1:]
            grown = self._boosted(~held, self.expected + change)
            boosted = Trees.join(grown, 0, logistic=False).margin(self.training.features[held])
            held_out[held] = change[held] + boosted
            trees += [tree._replace(value=tree.value / len(folds)) for tree in grown]
        return Correction(whole, trees, self._share(held_out))

    def _folds(self) -> list[Array]:
        """Strips of whole blocks with like numbers of floods, which hardly move with the draw."""
        flooded, blocks = self.training.target == 1, self.training.groups
        blocks = np.arange(len(flooded)) if blocks is None else blocks
        floods = np.bincount(blocks, flooded)
        fold_of = (2 * FOLDS * (floods.cumsum() - floods / 2) // floods.sum() % FOLDS)[blocks]
        used = np.unique(fold_of[flooded])
        fold_of = used[np.searchsorted(used, fold_of).clip(max=len(used) - 1)]
        folds = [fold_of == fold for fold in used]
        return folds if all((~flooded[~held]).any() for held in folds) else []

    def _linear(self, rows: Array, columns: Array) -> Array:
        flooded = self.training.target == 1
        signs = self.signs * columns
        counts = _as_evidence(self.counts, flooded)[rows]
        return signed_ridge(
            self.terms[rows], signs, flooded[rows], counts, self.expected[rows], PENALTY
        )

    def _boosted(self, rows: Array, expected: Array) -> list[Tree]:
        own = {
            "monotone_constraints": tuple(self.signs.tolist()),
            # Undamped, the leaves for land with few floods change with every nudge to the data.
            "reg_lambda": 20 + self.training.target.sum() / 50,
        }
        part = self.training.rows(rows)
        estimator = configured(
            xgboost.library().XGBClassifier(), part, DEFAULTS | own, xgboost.FIXED
        )
        features = part.features * ~np.isin(part.names, STEPLESS)
        estimator.fit(
            features, part.target, sample_weight=self.counts[rows], base_margin=expected[rows]
        )
        return xgboost.trees_of(json.loads(estimator.get_booster().save_raw("json"))["learner"])

    def _share(self, held_out: Array) -> float:
        flooded = self.training.target == 1

        def error(margins: Array) -> float:
            """The weight of the dry cells that rank above a flood, summed over the floods."""
            order = np.argsort(-margins, kind="stable")
            return 1e-9 + float(np.cumsum((self.counts * ~flooded)[order]) @ flooded[order])

        harm = error(self.terrain + SHARE * held_out / self.slope) / error(self.terrain) - 1
        tolerance = max(TOLERANCE, 5 / np.sqrt(flooded.sum()))
        return SHARE * float(np.clip((3 - harm / tolerance) / 2, 0, 1))


def _counts(flooded: Array) -> Array:
    return np.where(flooded, 1, DRY_WEIGHT * flooded.sum() / np.count_nonzero(~flooded))


def _as_evidence(counts: Array, flooded: Array) -> Array:
    return np.asarray(counts * min(1, MOST_EVIDENCE / flooded.sum()))


def _shift(margins: Array, training: Training) -> float:
    """How far to raise the map, so that the record's floods are not rated as safer land is.

    Land that more likely flooded than not must be at least high. Points say nothing of how widely
    a place floods, so half of the recorded floods are too, if a rise of one class will do it.
    """
    flooded, order = training.target == 1, np.argsort(-margins)
    if flooded.sum() < FEWEST_TO_SHIFT:
        return 0
    least = max(float(np.median(margins[flooded])), MEDIUM)
    if prevalence := training.prevalence:
        shares = prevalence / flooded.sum(), (prevalence - 1) / (~flooded).sum()
        surplus = np.cumsum(np.where(flooded, *shares)[order])
        if flooded[order][: surplus.argmax() + 1].sum() >= FEWEST_TO_SHIFT:
            # The peak is flat, so its middle is far steadier than its highest point.
            peak = order[surplus >= surplus.max() - 0.02 * abs(surplus.max())]
            least = min(least, float(margins[peak[0]] + margins[peak[-1]]) / 2)
    return float(max(HIGH - least + 1e-3, 0))


def _likelihood_ratio(margins: Array, flooded: Array) -> Array:
    intercept, slope = ridge(margins[:, np.newaxis], flooded, _counts(flooded), 0, PENALTY, 1)
    return np.array([intercept + np.log(DRY_WEIGHT), max(slope, 0)])
