"""Running a process and its steps, reusing from the store what has been computed before."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from overbank.api import Factor, Learner, OverbankError, Process, Sampler
from overbank.engine import inputs, outputs
from overbank.engine.registry import Registry, installed

if TYPE_CHECKING:
    from overbank.store.results import Store

logger = logging.getLogger("overbank")


class Listener:
    """Hears how a run is going. This one, for plain Python calls, only logs the notes."""

    def progress(self, done: float, message: str) -> None:
        pass

    def note(self, message: str) -> None:
        logger.warning(message)

    def step(self, process: str, *, reused: bool) -> None:
        """A process has finished: first each step, and last the one that was asked for."""


@dataclass(frozen=True)
class Result[Outputs]:
    outputs: Outputs
    key: str | None


@dataclass
class Runner:
    """Without a store it keeps nothing and hashes nothing."""

    registry: Registry = field(default_factory=installed)
    store: "Store | None" = None
    listener: Listener = field(default_factory=Listener)

    def run[Outputs](
        self, process: Process[Outputs], given: Mapping[str, Any], parent: "Step | None" = None
    ) -> Result[Outputs]:
        step = Step(self, parent)
        checked = inputs.check(process, given, self.registry)
        try:
            arguments = inputs.load(process, checked, self.store, step.note)
            if self.store:
                return self._run_stored(self.store, process, arguments, step)
            result = Result(step.call(process, arguments), None)
        except MemoryError:
            raise OverbankError(f"{process.id} ran out of memory; try a smaller grid") from None
        self.listener.step(process.id, reused=False)
        return result

    def _run_stored[Outputs](
        self, store: "Store", process: Process[Outputs], arguments: dict[str, Any], step: "Step"
    ) -> Result[Outputs]:
        from overbank.store.digest import digest

        # Steps, factors and learners may come from any plugin, so every plugin's version counts.
        # So do the notes on the inputs, which a report repeats.
        key = digest([process.id, process.version, self.registry.versions, step.notes, arguments])
        manifest = store.find(key)
        if manifest:
            for message in manifest.notes:
                step.note(message)
        else:
            computed = outputs.typed(process, step.call(process, arguments))
            store.save(key, process.id, process.version, computed, step.notes)
        self.listener.step(process.id, reused=manifest is not None)
        # A first run reads its own result back, so that it gives just what a repeat will.
        stored = {name: store.open(each) for name, each in store.outputs(key).items()}
        return Result(process.returns(**{name: stored.get(name) for name in process.outputs}), key)


class Step:
    """The `Context` of one running process."""

    def __init__(self, runner: Runner, parent: "Step | None") -> None:
        self.runner = runner
        self.parent = parent
        self.notes: list[str] = []
        self.factors: Mapping[str, Factor] = runner.registry.factors
        self.samplers: Mapping[str, Sampler] = runner.registry.samplers
        self.learners: Mapping[str, Learner] = runner.registry.learners
        # The part of the whole run that this step has, and the part that it lends to its own.
        self.span: tuple[float, float] = parent.lent if parent else (0.0, 1.0)
        self.lent: tuple[float, float] = (self.span[0], self.span[0])

    def call[Outputs](self, process: Process[Outputs], arguments: dict[str, Any]) -> Outputs:
        context = {process.context_name: self} if process.context_name else {}
        return process.function(**arguments, **context)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            (self.parent or self.runner.listener).note(message)

    def progress(self, done: float, message: str, *, until: float | None = None) -> None:
        start, end = self.span
        self.lent = start + (end - start) * done, start + (end - start) * (until or done)
        self.runner.listener.progress(self.lent[0], message)

    def run[Outputs](self, process: Process[Outputs], /, **given: Any) -> Outputs:
        return self.runner.run(process, given, self).outputs
