"""A user's table of samples: what in it is the target, what are factors, and how a model scores."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from overbank.api import Array, Document, InputError, Note, Table
from overbank_flood.compute import in_parallel
from overbank_flood.modelling import folds
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.sampling.ground import ground_positions

# A model that learns where or which a sample is scores well and maps nothing.
NOT_FACTORS = (
    r"geometry|x|y|lon|long|longitude|lat|latitude|easting|northing|f?id|objectid|column_1"
)


def factor_names(samples: Table, target: str, names: Sequence[str] | None, note: Note) -> list[str]:
    columns = [column for column in samples.columns if column != "geometry"]
    for name in [target, *(names or ())]:
        if name not in columns:
            raise InputError("samples", f"it has no column {name!r}, only {', '.join(columns)}")
    if names is None:
        skipped = [name for name in columns if re.fullmatch(NOT_FACTORS, name, re.IGNORECASE)]
        names = [name for name in columns if name not in (*skipped, target)]
        if skipped:
            note(f"samples: {', '.join(skipped)} not used, as coordinates or identifiers.")
    if target in names or not names:
        raise InputError("names", f"there must be factors, and {target} cannot be one")
    return list(dict.fromkeys(names))


def labelled(samples: Table, target: str, note: Note) -> Table:
    known = samples[samples[target].notna()].reset_index(drop=True)
    if dropped := len(samples) - len(known):
        note(f"samples: {dropped:,} rows have no {target}; dropped.")
    values = known[target]
    if not pd.api.types.is_numeric_dtype(values) or set(values) != {0, 1}:
        found = ", ".join(map(str, values.unique()[:5]))
        raise InputError("samples", f"{target} must hold both 1 (flood) and 0, but has {found}")
    return known


def score(method: Method, samples: Table, count: int, block_size: float | None) -> Document:
    """Cross-validation on the samples: in blocks if they have positions, and at random."""
    generator = np.random.default_rng(method.seed)
    labels = samples[method.target].to_numpy(int)
    scores: Document = {"samples": len(samples), "floods": int(labels.sum())}
    if "geometry" in samples:
        positions = ground_positions(samples)
        size = block_size or folds.default_block_size(folds.hull_area(positions))
        spatial = folds.spatial_folds(folds.blocks(positions, size), labels, count, generator)
        scores["auc"] = Ranking.of(out_of_fold(method, samples, spatial), labels).auc
        scores |= {"folds": int(spatial.max() + 1), "block_size": size}
    shuffled = folds.random_folds(len(samples), labels, count, generator)
    scores["auc_random"] = Ranking.of(out_of_fold(method, samples, shuffled), labels).auc
    scores["meaning"] = (
        "Scored on the samples given, so a sampler that picks easy non-flood cells flatters it. "
        "cross-validate scores on untouched cells."
    )
    return scores


def out_of_fold(method: Method, samples: Table, fold_of: Array) -> Array:
    """Each sample's prediction by a model that never saw its fold."""
    predicted = np.empty(len(samples), np.float32)

    def hold_out(fold: int) -> None:
        held = fold_of == fold
        predicted[held] = method.fit(samples[~held]).predict(samples[held])

    in_parallel(hold_out, range(fold_of.max() + 1))
    return predicted
