"""The samplers and learners that a paper's recipe compares."""

from collections.abc import Callable, Mapping
from typing import Any

from overbank.api import Context, Stack
from overbank_flood.sampling.design import SamplingDesign, draw_pool
from overbank_flood.sampling.inputs import RATIO
from overbank_flood.sampling.record import Record
from overbank_flood.studies.recipes import Recipe
from overbank_flood.validation.comparison import Comparison, sampler_splits, specs_of
from overbank_flood.validation.inputs import Variant


def compare_recipe(
    plan: Recipe,
    sampling: Mapping[str, Any],
    folds: int,
    block_size: float | None,
    context: Context,
    progress: Callable[[float], None],
) -> Comparison:
    """As the compare process, but keeping the models for the paper's figures.

    `sampling` holds the inputs of the study's own sample step.
    """
    factors: Stack = sampling["factors"]
    seed, given = sampling["seed"], sampling["sampler_parameters"] or {}
    designs = []
    for name in dict.fromkeys([*plan.samplers, plan.sampler]):
        own = {key: given[key] for key in context.samplers[name].parameters if key in given}
        designs.append(SamplingDesign.of(name, plan.ratio or RATIO, plan.max_floods, own, context))
    record = Record.of(sampling["floods"], sampling["floods_where"])
    limits = sampling["surveyed"], sampling["water"]
    pool = draw_pool(factors, record, *limits, designs, seed, context.note)
    splits = sampler_splits(pool, designs, folds, block_size, seed, context.note)
    variants = plan.variants
    # Leaving out a layer that the user never gave would only repeat another model.
    if any(set(each.get("without", ())) - set(factors) for each in variants.values()):
        variants = {str(plan.learner): Variant()}
    specs = specs_of(variants, splits[plan.sampler].samples, seed, context)
    return Comparison.of(splits, specs, progress)
