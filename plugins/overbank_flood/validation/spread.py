"""Models that differ only in their draw of samples."""

from dataclasses import replace

import numpy as np

from overbank_flood.compute import in_parallel
from overbank_flood.modelling.fitting import FittedModel, ModelSpec
from overbank_flood.modelling.folds import Blocks, default_block_size
from overbank_flood.sampling.design import SamplingDesign
from overbank_flood.sampling.encoding import Encoder
from overbank_flood.sampling.pool import Pool


def fit_draws(pool: Pool, design: SamplingDesign, spec: ModelSpec, draws: int) -> list[FittedModel]:
    """They share one encoder, so that each cell of the map need be encoded only once."""
    encoder = Encoder.learn(pool.cells, spec.names, spec.context.factors)
    blocks = Blocks.of(pool.positions, default_block_size(pool.surveyed_area)).groups

    def fit(draw: int) -> FittedModel:
        samples = design.choose(pool, np.random.default_rng([spec.seed, draw]))
        groups = blocks[pool.cells.index.get_indexer(samples.index)]
        return replace(spec, seed=spec.seed + draw).fit(samples, groups, encoder)

    return in_parallel(fit, range(draws))
