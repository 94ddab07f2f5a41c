"""Cross-validation on untouched cells.

Whatever is learned from data, the choice of non-flood samples included, is learned inside each
fold. The cells that it is scored on are the pool's, which no sampler has filtered.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from overbank.api import Array, Note
from overbank_flood.compute import in_parallel
from overbank_flood.modelling import folds
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.sampling.ground import ground_positions
from overbank_flood.sampling.pool import Design, Pool


@dataclass(frozen=True)
class Trial:
    """One pool and its folds, on which any number of methods can be compared."""

    pool: Pool
    block_size: float
    blocks: Array
    spatial: Array
    shuffled: Array

    @classmethod
    def of(cls, pool: Pool, count: int, block_size: float | None, seed: int, note: Note) -> Self:
        generator = np.random.default_rng(seed)
        labels = pool.cells["label"].to_numpy()
        size = block_size or folds.default_block_size(pool.surveyed_area)
        blocks = folds.blocks(ground_positions(pool.cells), size)
        spatial = folds.spatial_folds(blocks, labels, count, generator)
        if (used := spatial.max() + 1) < count:
            note(f"The floods lie in only {used} blocks, so the score rests on {used} folds.")
        return cls(
            pool, size, blocks, spatial, folds.random_folds(len(labels), labels, count, generator)
        )

    @property
    def labels(self) -> Array:
        return np.asarray(self.pool.cells["label"])

    def out_of_fold(
        self, design: Design, method: Method, fold_of: Array, progress: Callable[[float], None]
    ) -> Array:
        """Each cell's score from a model that never saw its fold."""
        cells, count = self.pool.cells, int(fold_of.max()) + 1
        scores = np.empty(len(cells), np.float32)
        started = iter(range(count))

        def hold_out(fold: int) -> None:
            progress(next(started) / count)
            held = fold_of == fold
            chosen = design.choose(cells[~held], np.random.default_rng([method.seed, fold]))
            groups = self.blocks[cells.index.get_indexer(chosen.index)]
            scores[held] = method.fit(chosen, groups).predict(cells[held])

        in_parallel(hold_out, range(count))
        return scores

    def ranking(self, scores: Array) -> Ranking:
        return Ranking.of(scores, self.labels, self.pool.prevalence)
