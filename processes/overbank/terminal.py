"""Progress bars and notes, on standard error."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from overbank.engine.runner import Listener
from overbank.store.manifest import StepRecord


class Terminal(Listener):
    """Shows a run's progress and notes. The bar is drawn only on a terminal, never in a log."""

    def __init__(self, title: str) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.bar = Progress(
            TextColumn(title),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
            disable=not self.console.is_terminal,
        )
        self.task = self.bar.add_task("Reading the inputs", total=1.001)
        self.parts: list[CallProgress] = []

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.stop()

    def progress(self, done: float, message: str) -> None:
        self.bar.update(self.task, completed=done, description=message)

    def note(self, message: str) -> None:
        self.console.print(f"Note: {message}", soft_wrap=True)

    def step(self, record: StepRecord) -> None:
        if record.reused:
            self.console.print(f"Reused {record.process} from the workspace.")

    def part(self, count: int) -> "CallProgress":
        """Return a listener for one of the `count` calls that share the progress bar."""
        self.parts.append(part := CallProgress(self, count))
        return part


class CallProgress(Listener):
    def __init__(self, terminal: Terminal, count: int) -> None:
        self.terminal, self.count, self.done = terminal, count, 0.0
        self.record: StepRecord | None = None

    def progress(self, done: float, message: str) -> None:
        self.done = done
        self.terminal.progress(sum(each.done for each in self.terminal.parts) / self.count, message)

    def note(self, message: str) -> None:
        self.terminal.note(message)

    def step(self, record: StepRecord) -> None:
        self.record = self.record or record
        self.terminal.step(record)
        if record is self.record:
            self.progress(record.progress, record.process)
