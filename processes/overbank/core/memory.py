"""The memory budget, and refusing work that cannot fit in it before that work starts."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from overbank.core.allocator import release_freed_memory
from overbank.core.errors import InputError

CONTROL_GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# This many bytes are no more than the noise in a measure of free memory.
ALWAYS_ALLOWED = 2**25

MAX_CELLS = "OVERBANK_MAX_CELLS"
"""The environment variable by which a server gives its jobs its limit."""

MAX_MEMORY_MB = "OVERBANK_MAX_MEMORY_MB"
"""The environment variable that sets the budget of this process, with all that it has loaded."""


def memory_budget() -> float:
    """Return the bytes that the user allows, or infinity if only the machine sets the limit."""
    return float(os.environ.get(MAX_MEMORY_MB) or "inf") * 2**20


def machine_memory() -> int:
    """Return the bytes that the machine has free.

    Inside a container psutil sees only the host, so the cgroup limits are checked too.
    """
    return min([int(psutil.virtual_memory().available), *_left_in_control_groups()])


def available_memory() -> int:
    """Return the bytes that this process may still allocate."""
    release_if_tight()
    return int(min(max(memory_budget() - _resident(), 0), machine_memory()))


def release_if_tight() -> None:
    """Give freed memory back to the system once it takes a real share of the budget."""
    if memory_budget() < math.inf and _resident() > memory_budget() / 2:
        release_freed_memory()


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)


def _left_in_control_groups() -> Iterator[int]:
    """Yield the bytes left in this process's cgroup and in each of its parents, for v1 and v2."""
    lines = OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []
    own = {controllers: path for _, controllers, path in (line.split(":", 2) for line in lines)}
    for controller, limit, usage, prefix in (
        ("", "memory.max", "memory.current", ""),
        ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ):
        group = Path(own.get(controller, "/").lstrip("/"))
        for folder in (CONTROL_GROUPS / controller / each for each in (group, *group.parents)):
            # A group with no limit has no such file, or one that says "max" or a vast number.
            with suppress(OSError, ValueError):
                if (most := int((folder / limit).read_text())) > 2**62:
                    continue
                left = most - int((folder / usage).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Files that have been read count as used, but give way when memory is needed.
                cached = (counts.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield max(left + sum(map(int, cached)), 0)


def require_cells(name: str, shape: tuple[int, ...]) -> None:
    """Refuse the input `name` if a grid of this shape is over the server's limit."""
    if shape[0] * shape[1] > (most := float(os.environ.get(MAX_CELLS, "inf"))):
        raise InputError(
            name,
            f"{shape[0]:,} x {shape[1]:,} cells are over this server's limit of {most:,.0f}. "
            "Clip the raster or resample it to larger cells.",
        )


def require_memory(name: str, shape: tuple[int, ...], bytes_per_cell: float) -> None:
    """Refuse the input `name` if work on the whole of a grid of this shape would not fit."""
    require_cells(name, shape)
    advice = "Raise the memory budget, clip" if memory_budget() < math.inf else "Clip"
    require_bytes(
        name,
        shape[0] * shape[1] * bytes_per_cell,
        f"{shape[0]:,} x {shape[1]:,} cells",
        f"{advice} the raster or resample it to larger cells.",
    )


def require_bytes(name: str, needed: float, things: str, advice: str) -> None:
    """Refuse the input `name` if some `things`, such as "its 900 rows", would not fit."""
    if needed > ALWAYS_ALLOWED and needed > (available := available_memory()):
        raise InputError(
            name,
            f"{things} need about {in_units(needed)} of memory and {in_units(available)} is "
            f"free. {advice}",
        )


def in_units(size: float) -> str:
    """A number of bytes, as in "40 MB" or "2.5 GB"."""
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"
