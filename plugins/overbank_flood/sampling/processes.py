"""The sampling processes. Each imports its science when it runs."""

from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, process
from overbank_flood.sampling.inputs import (
    MAX_FLOODS,
    RATIO,
    SAMPLER,
    SEED,
    Factors,
    Floods,
    MaxFloods,
    Ratio,
    SamplerChoice,
    Seed,
    Surveyed,
)
from overbank_flood.terrain.inputs import Water


class Samples(NamedTuple):
    samples: Annotated[
        Features, Field(description="A point per cell, with its factors and a label: 1 for flood")
    ]


@process(id="sample", version="1.0.0")
def sample(
    factors: Factors,
    floods: Floods,
    *,
    surveyed: Surveyed = None,
    water: Water = None,
    sampler: SamplerChoice = SAMPLER,
    ratio: Ratio = RATIO,
    max_floods: MaxFloods = MAX_FLOODS,
    seed: Seed = SEED,
    context: Context,
) -> Samples:
    """Choose flood and non-flood cells to train on.

    No cell is taken twice, and permanent water is in neither class.
    """
    import numpy as np

    from overbank_flood.sampling.pool import Design, draw

    context.progress(0, "Drawing samples")
    design = Design(context.samplers[sampler], ratio, max_floods)
    generator = np.random.default_rng(seed)
    pool = draw(factors, floods, surveyed, water, design, generator, context.note)
    return Samples(design.choose(pool.cells, generator).reset_index(drop=True))
