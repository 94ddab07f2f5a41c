"""Refusing work that cannot fit in memory, before it starts."""

import os
from pathlib import Path

import psutil

from overbank.api.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

MAX_CELLS = "OVERBANK_MAX_CELLS"
"""The environment variable by which a server gives its jobs its limit."""


def available_memory() -> int:
    """Bytes that this process may yet take. Inside a container, psutil sees only the host."""
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    free = int(psutil.virtual_memory().available)
    return free if limit == "max" else min(free, int(limit))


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
