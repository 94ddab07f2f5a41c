"""Validation: honest scores for a way of making maps, and for a finished map."""

from typing import Any

from overbank.api import Process, Term, hookimpl
from overbank_flood.validation import processes
from overbank_flood.validation.terms import TERMS


@hookimpl
def overbank_processes() -> list[Process[Any]]:
    return [
        processes.cross_validate,
        processes.validate,
        processes.compare,
        processes.spread,
        processes.exposure,
        processes.change,
    ]


@hookimpl
def overbank_terms() -> list[Term]:
    return TERMS
