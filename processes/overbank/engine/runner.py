"""Running a process and its steps, reusing from the store what has been computed before."""

import logging
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from overbank.api import Document, Factor, Learner, OverbankError, Process, Sampler
from overbank.api.types import RASTER, STACK
from overbank.engine import inputs, outputs
from overbank.engine.registry import Registry, installed
from overbank.formats import Source
from overbank.store.manifest import Manifest, Record
from overbank.store.reference import Stored

if TYPE_CHECKING:
    from overbank.store.results import Store

logger = logging.getLogger("overbank")


class Listener:
    """Hears how a run is going. This one, for plain Python calls, only logs the notes."""

    def progress(self, done: float, message: str) -> None:
        pass

    def note(self, message: str) -> None:
        logger.warning(message)

    def step(self, record: Record) -> None:
        """A process has begun or finished. The first to begin is the one that was asked for."""

    def using(self, keys: Sequence[str]) -> None:
        """These results are about to be looked for, or written."""


class Helpers(Protocol):
    def __call__[Item, Result](
        self, step: "Step", function: Callable[[Item], Result], items: Sequence[Item]
    ) -> AbstractContextManager[Callable[[int], Result]]: ...


@contextmanager
def alone[Item, Result](
    step: "Step", function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Callable[[int], Result]]:
    yield lambda place: function(items[place])


@dataclass
class Result[Outputs]:
    record: Record
    open: Callable[[], Outputs]

    @cached_property
    def outputs(self) -> Outputs:
        return self.open()


@dataclass
class Runner:
    """Without a store it keeps nothing and hashes nothing."""

    registry: Registry = field(default_factory=installed)
    store: "Store | None" = None
    listener: Listener = field(default_factory=Listener)
    owner: str = ""
    """Nobody reuses another's results, or learns from the time taken that they are there."""
    helpers: Helpers = alone

    def run[Outputs](
        self, process: Process[Outputs], given: Mapping[str, Any], parent: "Step | None" = None
    ) -> Result[Outputs]:
        checked = inputs.check(process, given, self.registry)
        step, start = Step(self, process, parent), time.perf_counter()
        self.listener.step(step.record)
        try:
            step.load(checked)
            if self.store:
                result = self._run_stored(self.store, step)
            else:
                computed = step.call()
                result = Result(step.record, lambda: computed)
        except MemoryError:
            raise OverbankError(f"{process.id} ran out of memory; try a smaller grid") from None
        step.record.status, step.record.progress = "successful", 1
        step.record.seconds = round(time.perf_counter() - start, 3)
        self.listener.step(step.record)
        return result

    def _run_stored(self, store: "Store", step: "Step") -> Result[Any]:
        from overbank.store.digest import digest

        process, record = step.process, step.record
        record.inputs = step.provenance["inputs"]
        # Steps, factors and learners may come from any plugin, so every plugin's version counts.
        # So do the notes on the inputs, which a report repeats.
        maker = [process.id, process.version, self.registry.plugins, self.owner]
        salt = None if process.reusable else secrets.token_hex()
        key = digest([maker, record.parameters, record.inputs, step.notes, salt])
        self.listener.using([key])
        at_hand = {}
        if manifest := self._earlier(store, key):
            step.reuse(manifest)
        else:
            computed = outputs.typed(process, step.call())
            store.save(key, computed, record, self.registry.versions, step.notes)
            at_hand = {
                name: value for name, (kind, value) in computed.items() if kind in (RASTER, STACK)
            }
        record.key = key

        def open_outputs() -> Any:
            """A first run reads back what storing could alter, and so gives what a repeat will."""
            values = dict.fromkeys(process.outputs) | at_hand
            for name, stored in store.outputs(key).items():
                if name not in at_hand:
                    value = store.open(stored)
                    values[name] = value.load() if stored.data_type in (RASTER, STACK) else value
            return process.returns(**values)

        return Result(record, open_outputs)

    def _earlier(self, store: "Store", key: str) -> Manifest | None:
        """A result is reused only while those of its steps, which clients may ask for, remain."""
        if (manifest := store.find(key)) is None:
            return None
        keys = [each.key for _, each in manifest.record.walk() if each.key]
        self.listener.using(keys)
        return manifest if all(map(store.find, keys)) else None


class Step:
    """The `Context` of one running process."""

    def __init__(self, runner: Runner, process: Process[Any], parent: "Step | None") -> None:
        self.runner = runner
        self.process = process
        self.parent = parent
        self.record = Record(process=process.id, version=process.version)
        self.notes: list[str] = []
        self.factors: Mapping[str, Factor] = runner.registry.factors
        self.samplers: Mapping[str, Sampler] = runner.registry.samplers
        self.learners: Mapping[str, Learner] = runner.registry.learners
        # The part of the whole run that this step has, and the part that it lends to its own.
        self.span: tuple[float, float] = parent.lent if parent else (0.0, 1.0)
        self.lent: tuple[float, float] = (self.span[0], self.span[0])
        if parent:
            parent.record.steps.append(self.record)

    def load(self, checked: Mapping[str, Any]) -> None:
        runner = self.runner
        self.checked = checked
        self.arguments = inputs.load(
            self.process, checked, runner.registry, runner.store, self.note
        )
        self.record.parameters = inputs.parameters(self.process, self.arguments)

    def call(self) -> Any:
        context = {self.process.context_name: self} if self.process.context_name else {}
        return self.process.function(**self.arguments, **context)

    def reuse(self, manifest: Manifest) -> None:
        self.record.steps = manifest.record.steps
        for _, each in self.record.walk():
            each.reused = True
        if manifest.versions != self.runner.registry.versions:
            self.record.versions = manifest.versions
        for message in manifest.notes:
            self.note(message)

    @cached_property
    def provenance(self) -> Document:
        from overbank.store.digest import digest

        # A stack may be lazy, so its key or its files stand for its content.
        data = {
            name: given if STACK.holds(value) and isinstance(given, Stored | Source) else value
            for name, given in self.checked.items()
            if (value := self.arguments[name]) is not None and self.process.inputs[name].data_types
        }
        return {
            "parameters": self.record.parameters,
            "inputs": {name: digest(value) for name, value in data.items()},
            "versions": self.runner.registry.versions,
        }

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            (self.parent or self.runner.listener).note(message)

    def progress(self, done: float, message: str, *, until: float | None = None) -> None:
        start, end = self.span
        self.lent = start + (end - start) * done, start + (end - start) * (until or done)
        step: Step | None = self
        while step and step.span[0] < step.span[1]:
            step.record.progress = (self.lent[0] - step.span[0]) / (step.span[1] - step.span[0])
            step = step.parent
        self.runner.listener.progress(self.lent[0], message)

    def run[Outputs](self, process: Process[Outputs], /, **given: Any) -> Outputs:
        return self.runner.run(process, given, self).outputs

    def share[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> AbstractContextManager[Callable[[int], Result]]:
        return self.runner.helpers(self, function, items)
