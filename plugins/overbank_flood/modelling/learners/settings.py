"""Making a library's estimator from our defaults and the user's parameters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from overbank.api import InputError, Training

# The host decides these, whatever the learner.
RESERVED = ("n_jobs", "random_state", "verbose", "verbosity", "warm_start")


def configured(
    estimator: Any, training: Training, defaults: Mapping[str, Any], fixed: Collection[str] = ()
) -> Any:
    """`fixed` names the settings that would make a model we cannot store."""
    known = estimator.get_params()
    require_known(
        training, [name for name in known if name.split("__")[-1] not in (*RESERVED, *fixed)]
    )
    seed = {"random_state": training.seed} if "random_state" in known else {}
    return estimator.set_params(**{**defaults, **training.parameters, **seed})


def require_known(training: Training, allowed: Sequence[str]) -> None:
    for name in training.parameters:
        if name not in allowed:
            close = get_close_matches(name, allowed, n=1) or allowed
            raise InputError("parameters", f"{name} cannot be set here; try {', '.join(close)}")


def own_setting(training: Training, name: str, default: int, least: int) -> tuple[int, Training]:
    """A whole number that we read ourselves, and the training without it."""
    parameters = dict(training.parameters)
    value = parameters.pop(name, default)
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError("parameters", f"{name} must be a whole number of at least {least}")
    return int(value), replace(training, parameters=parameters)
