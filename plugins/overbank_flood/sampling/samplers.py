"""Ways to choose the non-flood cells of a training set."""

from __future__ import annotations

from typing import TYPE_CHECKING

from overbank.api import Features, Sampler

if TYPE_CHECKING:
    from numpy.random import Generator


def at_random(floods: Features, background: Features, count: int, generator: Generator) -> Features:
    return background.sample(min(count, len(background)), random_state=generator)


SAMPLERS = [Sampler("random", at_random, "Any surveyed cell that has no recorded flood.")]
