"""The built-in samplers. Listing them imports none of their science."""

from collections.abc import Callable

from overbank.api import Candidates, Features, Sampler

BUFFER = {"distance": 500.0}
ONE_CLASS = {"nu": 0.1}


def _passing(*names: str) -> Callable[[Candidates], Features]:
    def choose(candidates: Candidates) -> Features:
        from overbank_flood.sampling import filters

        return filters.choose(candidates, [getattr(filters, name)(candidates) for name in names])

    return choose


SAMPLERS = [
    Sampler(
        "random", _passing(), "Any surveyed cell that has no recorded flood.", title="Random cells"
    ),
    Sampler(
        "buffer",
        _passing("beyond_buffer"),
        "Cells beyond a distance from every flood.",
        BUFFER,
        title="Far from floods",
    ),
    Sampler(
        "ocsvm",
        _passing("one_class_outlier"),
        "Cells that a one-class SVM finds unlike floods.",
        ONE_CLASS,
        title="Unlike floods",
    ),
    Sampler(
        "fr-buffer",
        _passing("low_frequency_ratio", "beyond_buffer"),
        "Cells far from every flood, in the two lowest of five frequency-ratio classes.",
        BUFFER,
        title="Low frequency ratio and far from floods",
    ),
    Sampler(
        "fr-ocsvm",
        _passing("low_frequency_ratio", "one_class_outlier"),
        "Cells unlike floods, in the two lowest of five frequency-ratio classes.",
        ONE_CLASS,
        title="Low frequency ratio and unlike floods",
    ),
    Sampler(
        "all-cells",
        _passing(),
        "Every surveyed cell, whatever the ratio.",
        natural=True,
        title="All surveyed cells",
    ),
]
