"""Refusing work that cannot fit in memory, before it starts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from overbank.core.errors import InputError

CONTROL_GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

MAX_CELLS = "OVERBANK_MAX_CELLS"
"""The environment variable by which a server gives its jobs its limit."""


def available_memory() -> int:
    """Return the bytes that this process may still allocate.

    Inside a container psutil sees only the host, so the cgroup limits are checked too.
    """
    return min([int(psutil.virtual_memory().available), *_left_in_control_groups()])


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
            # A group with no limit has no such file, or one that says "max".
            with suppress(OSError, ValueError):
                left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Files that have been read count as used, but give way when memory is needed.
                cached = (counts.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield max(left + sum(map(int, cached)), 0)


def require_memory(name: str, shape: tuple[int, int], bytes_per_cell: float) -> None:
    """Refuse the input `name` if work on a grid of this shape would not fit."""
    if shape[0] * shape[1] > (most := float(os.environ.get(MAX_CELLS, "inf"))):
        raise InputError(
            name,
            f"{shape[0]:,} x {shape[1]:,} cells are over this server's limit of {most:,.0f}, and "
            f"would need about {shape[0] * shape[1] * bytes_per_cell / 1e9:,.1f} GB of memory. "
            "Clip the raster or resample it to larger cells.",
        )
    needed, available = shape[0] * shape[1] * bytes_per_cell, available_memory()
    if needed > available:
        raise InputError(
            name,
            f"{shape[0]:,} x {shape[1]:,} cells need about {needed / 1e9:,.1f} GB of memory and "
            f"{available / 1e9:,.1f} GB is free. Clip the raster or resample it to larger cells.",
        )
