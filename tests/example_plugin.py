"""A third party's plugin, for the host's tests."""

import os
import time
from pathlib import Path
from typing import Annotated, NamedTuple

from overbank.api import Context, Features, Field, Raster, factor, hookimpl, process

calls = []


class Lowland(NamedTuple):
    mask: Annotated[Raster, Field(description="1 where low, else 0")]


@process(id="lowland", version="1.0.0")
def lowland(
    hand: Annotated[Raster, Field(description="Height above drainage, m")],
    max_height: Annotated[float, Field(gt=0, description="Cut-off, m")] = 5.0,
) -> Lowland:
    """Find land that lies little above its nearest stream."""
    calls.append(max_height)
    return Lowland(hand <= max_height)


class Count(NamedTuple):
    cells: int


@process(id="count-lowland", version="1.0.0")
def count_lowland(hand: Raster, context: Context, scale: int = 1) -> Count:
    """Count low cells."""
    context.note("Counted with care.")
    return Count(scale * int(context.run(lowland, hand=hand).mask.sum()))


@process(id="misbehave", version="1.0.0", reusable=False)
def misbehave(how: str, context: Context) -> Count:
    """Raise, die, fill the disk or the memory; or else say so, and wait for a file to appear."""
    if how == "raise":
        raise RuntimeError("/secret/path")
    if how == "die":
        os._exit(1)
    if how == "fill the disk":
        Path("/dev/full").write_bytes(b"x")
    hoard = b"x" * 2**30 if how == "fill the memory" else b""
    context.progress(0.4, "Waiting")
    if not hoard:
        with Path(f"{how}.started").open("a") as starts:
            print(os.getpid(), file=starts)
    deadline = time.monotonic() + 90
    while not Path(how).exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return Count(1)


@process(id="add", version="1.0.0")
def add(first: int, second: int) -> Count:
    """Add two numbers."""
    return Count(first + second)


class Kinds(NamedTuple):
    kinds: list[str]


@process(id="kinds", version="1.0.0")
def kinds(title: str, records: list[Raster | Features] | None = None, *, seed: int = 0) -> Kinds:
    """Say what each record is."""
    assert isinstance(records, list | None)
    return Kinds([type(each).__name__ for each in records or []])


@factor(units="m", source="a test")
def twice_hand(site):
    """Twice the height above drainage."""
    return 2 * site.factor("hand")


@hookimpl
def overbank_processes():
    return [lowland, count_lowland, misbehave, add, kinds]


@hookimpl
def overbank_factors():
    return [twice_hand]
