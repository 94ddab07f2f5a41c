"""Progress bars and notes, on standard error."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from overbank.engine.runner import Listener


class Terminal(Listener):
    """Draws the bar only on a terminal, so that a log gets the notes alone."""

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

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.stop()

    def progress(self, done: float, message: str) -> None:
        self.bar.update(self.task, completed=done, description=message)

    def note(self, message: str) -> None:
        self.console.print(f"Note: {message}", soft_wrap=True)

    def step(self, process: str, *, reused: bool) -> None:
        if reused:
            self.console.print(f"Reused {process} from the workspace.")
