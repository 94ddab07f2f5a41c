"""What a running process may ask of its host."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from overbank.api.extensions import Factor, Learner, Sampler
    from overbank.api.process import Process
    from overbank.api.types import Document

type Note = Callable[[str], None]
"""`Context.note` alone, for code that needs no more of the host."""


class Context(Protocol):
    """Declare a keyword parameter of this type, and the host fills it in."""

    @property
    def factors(self) -> Mapping[str, Factor]:
        """Every registered factor, by name."""

    @property
    def samplers(self) -> Mapping[str, Sampler]:
        """Every registered sampler, by name."""

    @property
    def learners(self) -> Mapping[str, Learner]:
        """Every registered learner, by name."""

    @property
    def notes(self) -> Sequence[str]:
        """The notes so far, with those on the inputs and those of the steps that have run."""

    @property
    def provenance(self) -> Document:
        """This process's `parameters`, a hash of each of its data `inputs`, and `versions`."""

    def note(self, message: str) -> None:
        """Tell the user something that bears on the result, such as data that was dropped."""

    def progress(self, done: float, message: str, *, until: float | None = None) -> None:
        """Report the share done, 0 to 1. Steps run next report between `done` and `until`."""

    def run[Outputs](self, process: Process[Outputs], /, **inputs: Any) -> Outputs:
        """Run another process as a step of this one, recorded and reused like any other."""

    def share[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> AbstractContextManager[Callable[[int], Result]]:
        """Let a cluster's idle workers help with `function(item)`, from the last item backwards.

        Gives a function from an item's place to its result, which is computed on the spot unless
        a helper has finished it. So `function` must have no side effect but notes, and it, the
        items and the results must pickle. It may hold this context.
        """
