"""Turning passes over tiles into progress, and progress into the time left."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Before this, an estimate would say more about starting up than about the work.
LEAST_DONE, LEAST_SECONDS = 0.02, 5


@dataclass
class Passes:
    """Moves a bar from `start` to `end` over this many passes. Any more leave it at `end`."""

    report: Callable[[float], None]
    start: float
    end: float
    left: int

    def __call__(self, share: float) -> None:
        """Take the share of its tiles that a pass has finished. Each pass ends with a 1."""
        step = (self.end - self.start) / self.left if self.left > 0 else 0
        self.report(position := min(self.start + step * share, self.end))
        if share >= 1:
            self.start, self.left = position, self.left - 1


@contextmanager
def following_passes(tell: Callable[[float], None]) -> Iterator[None]:
    """Tell this function of the passes over tiles that this thread makes."""
    from overbank.core.tiles.resources import progress

    token = progress.set(tell)
    try:
        yield
    finally:
        progress.reset(token)


def seconds_left(done: float, elapsed: float) -> float | None:
    """Estimate the time left from the fraction that is done, unless it is too early to say."""
    return elapsed * (1 - done) / done if done >= LEAST_DONE and elapsed >= LEAST_SECONDS else None


def in_words(seconds: float) -> str:
    """A time, no more exactly than an estimate deserves, as in "about 12 min"."""
    if seconds < 55:
        return f"about {max(round(seconds / 10), 1) * 10} s"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min"
    return f"about {seconds / 3600:.1f} h"
