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
    Sampler("random", _passing(), "Any surveyed cell that has no recorded flood."),
    Sampler("buffer", _passing("far"), "Cells beyond a distance from every flood.", BUFFER),
    Sampler(
        "ocsvm", _passing("unlike"), "Cells that a one-class SVM tells from floods.", ONE_CLASS
    ),
    Sampler(
        "fr-buffer",
        _passing("low_ratio", "far"),
        "As buffer, within the two lowest of five frequency-ratio classes.",
        BUFFER,
    ),
    Sampler(
        "fr-ocsvm",
        _passing("low_ratio", "unlike"),
        "As ocsvm, within the two lowest of five frequency-ratio classes.",
        ONE_CLASS,
    ),
    Sampler("all-cells", _passing(), "Every surveyed cell, whatever the ratio.", natural=True),
]
