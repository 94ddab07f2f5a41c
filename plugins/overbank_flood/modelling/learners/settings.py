"""Making a library's estimator from our defaults and the user's parameters."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from overbank.api import InputError, Training

# The host decides these, whatever the learner.
RESERVED = ("n_jobs", "random_state", "verbose", "verbosity", "warm_start")


def configured(
    estimator: Any, training: Training, defaults: Mapping[str, Any], fixed: Collection[str] = ()
) -> Any:
    """`fixed` names the settings that would make a model we cannot store."""
    known = estimator.get_params(deep=False)
    allowed = [name for name in known if name not in (*RESERVED, *fixed)]
    for name in training.parameters:
        if name not in allowed:
            close = get_close_matches(name, allowed, n=1) or allowed
            raise InputError("parameters", f"{name} cannot be set here; try {', '.join(close)}")
    seed = {"random_state": training.seed} if "random_state" in known else {}
    return estimator.set_params(**{**defaults, **training.parameters, **seed})
