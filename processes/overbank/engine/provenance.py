"""The document that says how a result was made, and how to make it again."""

from collections.abc import Iterator, Sequence
from typing import Any

from overbank.store.manifest import StepRecord


def steps_of(records: Sequence[StepRecord]) -> Iterator[tuple[int, StepRecord]]:
    """Yield every step of every call with its depth. Steps are numbered in this order, from 1."""
    return (step for record in records for step in record.walk())


def document(
    records: Sequence[StepRecord], versions: dict[str, str], request: dict[str, Any]
) -> dict[str, Any]:
    steps = [
        {"step": number, "depth": depth, "processID": record.process}
        | record.model_dump(exclude={"process", "steps", "progress"}, exclude_none=True)
        for number, (depth, record) in enumerate(steps_of(records), start=1)
    ]
    return {"request": request, "steps": steps, "versions": versions}
