"""Racing contenders in turns, and printing tables."""

import gc
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Lap:
    seconds: float
    peak: int
    """The most bytes held beyond those held at the start."""
    answer: Any


def race(contenders: Mapping[str, Callable[[], Any]], rounds: int = 3) -> dict[str, Lap]:
    """Each one's median time. They take turns, so that a busy spell slows them all alike."""
    laps: dict[str, list[tuple[float, int]]] = {name: [] for name in contenders}
    answers = {}
    for _ in range(rounds):
        for name, contender in contenders.items():
            answers[name] = None
            gc.collect()
            Path("/proc/self/clear_refs").write_text("5")  # Linux: forget the peak so far
            held, start = _memory("VmRSS"), time.perf_counter()
            answers[name] = contender()
            laps[name].append((time.perf_counter() - start, _memory("VmHWM") - held))
    return {
        name: Lap(median(lap[0] for lap in each), max(lap[1] for lap in each), answers[name])
        for name, each in laps.items()
    }


def print_table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n{title}\n")
    for place, row in enumerate(rows):
        if not place:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


def _memory(field: str) -> int:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kilobytes)
