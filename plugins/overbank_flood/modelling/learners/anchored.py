"""A model that starts from the floodplain index, and departs from it as far as the record allows.

No record is not the same as dry, so a learner left to itself redraws the survey. Here the log-odds
are a sum of three parts: a curve on the index; a few reweighted terms; and boosted trees, which
count for more the more of the floodplain the record reaches.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import expit

from overbank.api import Array, InputError, Saved, Training
from overbank_flood.modelling.learners import trees, xgboost
from overbank_flood.modelling.learners.margin import Margin
from overbank_flood.modelling.learners.settings import configured
from overbank_flood.modelling.learners.trees import Tree, Trees
from overbank_flood.terrain.catalogue import INDEX_BREAKS, INDEX_PARTS

INDEX, FLOODPLAIN, RAIN = "floodplain_index", "floodplain", "rain"

# A term is asinh(factor / scale): a logarithm of what is well above the scale.
INDEX_SCALE = 0.06
SCALES = dict.fromkeys(INDEX_PARTS, 1.0) | {
    "main_river_distance": 400.0,
    "slope": 0.6,
    "relative_height_5000m": 2.0,
}
USUAL_SLOPE, LEAST_SLOPE = 4.0, 1.0

# The cells of one flood say much the same, so the terms take them as at most this many.
MOST_EVIDENCE = 1000
TERMS_PENALTY, TERMS_WEIGHT = 3.0, 0.4
LEAST_TREES_WEIGHT = 0.3
# A record of this many cells has half of its say.
FEW_FLOODS = 200
# The share of the floodplain that is lifted to the score of the rest.
LIFTED = 0.05

# Rows are not subsampled, so that like data give a like map.
DEFAULTS = xgboost.DEFAULTS | {
    "n_estimators": 100,
    "max_depth": 4,
    "subsample": 1,
    "colsample_bytree": 0.3,
    "learning_rate": 0.12,
}
NO_TREES = Tree(*np.array([[-1], [-1], [0], [0], [0], [1]]))


@dataclass(frozen=True)
class Anchored(Margin):
    trees: Trees
    weights: Array
    scales: Array
    centres: Array
    """The terms' means in training, against which they are explained."""
    floodplain: Array
    """The column that marks it, or -1."""
    floor: Array
    """The least log-odds on the floodplain."""
    terrain_breaks: Array
    """The scores that give each class as much land as the index would. None without the index."""
    coverage: Array
    say: Array
    """The coverage, less for a small record."""

    logistic = True

    def margin(self, features: Array) -> Array:
        total = self.trees.margin(features)
        for column in np.flatnonzero(self.weights).tolist():
            total += self.term(features, column)
        if self.floodplain >= 0:
            np.maximum(total, self.floor, out=total, where=features[:, self.floodplain] > 0.5)
        return total

    def term(self, features: Array, column: int) -> Array:
        scaled = features[:, column] / np.float32(self.scales[column])
        return np.asarray(np.arcsinh(scaled) * self.weights[column])

    @property
    def arrays(self) -> dict[str, Array]:
        own = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        return self.trees.arrays | {name: np.asarray(each) for name, each in own.items()}


def fit(training: Training) -> dict[str, Array]:
    """With no flood among the samples, the model is the curve that suits the reference cases.

    An amount has nothing to be anchored to, and is left to the trees.
    """
    if training.task == "regression":
        return xgboost.fit(training)
    features, flooded = training.features, training.target == 1
    names = list(training.names) or [""] * features.shape[1]
    scales = np.array([(SCALES | {INDEX: INDEX_SCALE}).get(name, 1.0) for name in names])
    terms = np.arcsinh(features / scales)
    index = [names.index(INDEX)] if INDEX in names else []
    weights, coverage, say = np.zeros(len(names)), 0.0, 0.0
    weights[index] = USUAL_SLOPE
    start, grown = -USUAL_SLOPE * np.arcsinh(INDEX_BREAKS[2] / INDEX_SCALE), [NO_TREES]
    if flooded.any():
        training, counts = _balanced(training)
        curve = _ridge(terms[:, index], flooded, counts, 0, 1.0, USUAL_SLOPE)
        if (curve[1:] < LEAST_SLOPE).any():
            level = _ridge(terms[:, []], flooded, counts, LEAST_SLOPE * terms[:, index[0]], 1.0)
            curve = np.append(level, LEAST_SLOPE)
        start, weights[index] = curve[0], curve[1:]
        anchor = start + terms @ weights
        coverage = _coverage(training.groups, flooded, anchor)
        size = flooded.sum() / (flooded.sum() + FEW_FLOODS)
        say = coverage * size

        kept, counts = _thinned(flooded, counts, anchor)
        share = LEAST_TREES_WEIGHT + (1 - LEAST_TREES_WEIGHT) * coverage**5 * size if index else 1
        grown = _boost(training.rows(kept), names, counts, anchor[kept], share)
        if index:
            columns = [place for place, name in enumerate(names) if name in SCALES]
            counts = counts * min(1, MOST_EVIDENCE / flooded.sum())
            change = TERMS_WEIGHT * _ridge(
                terms[kept][:, columns], flooded[kept], counts, anchor[kept], TERMS_PENALTY
            )
            start += change[0]
            weights[columns] = change[1:]
    model = Anchored(
        trees=Trees.join(grown, start, logistic=False),
        weights=weights,
        scales=scales,
        centres=weights * terms.mean(axis=0),
        floodplain=np.array(-1),
        floor=np.array(0.0),
        terrain_breaks=np.empty(0),
        coverage=np.array(coverage),
        say=np.array(say),
    )
    return (_with_terrain_classes(model, features, flooded, names) if index else model).arrays


def load(saved: Saved) -> Anchored | Trees:
    if saved.task == "regression":
        return xgboost.load(saved)
    own = {each.name: saved.arrays[each.name] for each in fields(Anchored)[1:]}
    model = Anchored(trees.load(saved), **own)
    by_column = model.weights, model.scales, model.centres
    sound = (
        all(np.isfinite(each).all() for each in own.values())
        and {each.shape for each in by_column} == {(saved.width,)}
        and (model.scales > 0).all()
        and model.terrain_breaks.shape in ((0,), (len(INDEX_BREAKS),))
    )
    if not sound:
        raise ValueError("its terms are malformed")
    return model


def _balanced(training: Training) -> tuple[Training, Array]:
    """What each row counts for. A flood counts 1 however many others are drawn beside it."""
    parameters = dict(training.parameters)
    ratio = parameters.pop("scale_pos_weight", 1)
    if not isinstance(ratio, int | float) or ratio <= 0:
        raise InputError("parameters", "scale_pos_weight must be a number above 0")
    return replace(training, parameters=parameters), np.where(training.target == 1, 1, 1 / ratio)


def _coverage(blocks: Array | None, flooded: Array, anchor: Array) -> float:
    """The share of the floods that terrain expects in blocks where the record has some to show."""
    if blocks is None:
        return 1.0
    expected = np.bincount(blocks, np.exp(np.minimum(anchor, 0)) * ~flooded)
    recorded = np.bincount(blocks, flooded) / flooded.sum()
    expected /= expected.sum()
    return float(expected[recorded > 0.1 * expected].sum())


def _thinned(flooded: Array, counts: Array, anchor: Array) -> tuple[Array, Array]:
    """Hilltops teach little, so a few stand for many. Gives the rows kept, and their counts."""
    chance = np.where(flooded, 1, np.clip(10 * np.exp(np.minimum(anchor, 0)), 0.03, 1))
    chance = np.maximum(chance, min(1, 3000 / len(chance)))
    kept = np.random.default_rng(0).random(len(chance)) < chance
    return kept, (counts / chance)[kept]


def _boost(
    training: Training, names: Sequence[str], counts: Array, anchor: Array, share: float
) -> list[Tree]:
    from xgboost import XGBClassifier

    own = {
        "monotone_constraints": tuple(int(name == RAIN) for name in names),
        # Undamped, the leaves for land with few floods change with every nudge to the data.
        "reg_lambda": 20 + training.target.sum() / 50,
    }
    estimator = configured(XGBClassifier(), training, DEFAULTS | own, xgboost.FIXED)
    estimator.fit(training.features, training.target, sample_weight=counts, base_margin=anchor)
    grown = xgboost.trees_of(json.loads(estimator.get_booster().save_raw("json"))["learner"])
    return [tree._replace(value=share * tree.value) for tree in grown]


def _ridge(
    terms: Array,
    flooded: Array,
    counts: Array,
    offset: Array | float,
    penalty: float,
    prior: float = 0,
) -> Array:
    """An intercept, and weights that are drawn towards `prior`: logistic regression by Newton."""
    centres = terms.mean(axis=0)
    columns = np.column_stack([np.ones(len(terms)), terms - centres])
    penalties = np.append(1e-6, np.full(terms.shape[1], penalty))
    found = np.zeros(len(penalties))
    for _ in range(50):
        chance = expit(columns @ found + offset)
        curvature = (columns.T * (counts * chance * (1 - chance))) @ columns + np.diag(penalties)
        slope = columns.T @ (counts * (flooded - chance)) - penalties * (found - prior)
        step = np.linalg.solve(curvature, slope)
        found += step / max(1, np.abs(columns @ step).mean() / 2)
        if np.abs(step).max() < 1e-6:
            break
    return np.append(found[0] - centres @ found[1:], found[1:])


def _with_terrain_classes(
    model: Anchored, features: Array, flooded: Array, names: list[str]
) -> Anchored:
    """With the breaks that terrain would draw, and the floodplain above the lowest of them."""
    column, land = names.index(INDEX), features[~flooded]
    if flooded.any():
        margins = model.margin(land)
        breaks = np.quantile(margins, [np.mean(land[:, column] <= each) for each in INDEX_BREAKS])
    else:
        rows = np.zeros((len(INDEX_BREAKS), len(names)), np.float32)
        rows[:, column] = INDEX_BREAKS
        breaks = model.margin(rows)
    model = replace(model, terrain_breaks=breaks)
    if FLOODPLAIN not in names:
        return model
    plain = land[:, names.index(FLOODPLAIN)] > 0.5
    # With no record to say otherwise, a brook's banks are in the class of other floodplain.
    lowest = np.quantile(margins[plain], LIFTED) if flooded.any() and plain.any() else breaks[1]
    return replace(model, floodplain=np.array(names.index(FLOODPLAIN)), floor=np.array(lowest))
