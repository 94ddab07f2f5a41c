"""overbank.testing, on the example plugin and on ones that break the contract."""

import subprocess
import sys
from types import ModuleType
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from scipy import ndimage

from overbank.api import (
    Field,
    Learner,
    PluginError,
    Raster,
    Sampler,
    factor,
    hookimpl,
    process,
    tiles,
)
from overbank.testing import check_plugin
from tests.support import ROOT

Described = Annotated[Raster, Field(description="A raster")]


class Out(NamedTuple):
    raster: Described


@process(id="meddle", version="1")
def meddle(dem: Described) -> Out:
    """Change the input."""
    dem.values += 1
    return Out(dem)


@process(id="bare", version="1")
def bare(dem: Raster) -> Out:
    """Describe nothing."""


@process(id="centre", version="1", tiled=True)
def centre(dem: Described) -> Out:
    """Take each tile's mean for the grid's."""
    heights = tiles.layer_of("dem", dem, memory=8)
    return Out(
        dem.copy(data=tiles.persist(tiles.focal(lambda part: part - part.mean(), 0, heights)))
    )


@factor(units="", source="a test")
def noise(site):
    """Unseeded."""
    return np.random.default_rng().random(site.grid.shape, np.float32)


@factor(units="", source="a test", tiled=True)
def blur(site):
    """Look at the neighbours, but ask for no halo."""
    return tiles.focal(lambda part: ndimage.maximum_filter(part, 3), 0, site.heights)


@pytest.mark.parametrize(
    ("kind", "declared", "breach"),
    [
        ("processes", meddle, "process meddle: it changes its inputs"),
        ("processes", bare, "dem needs a Field"),
        ("processes", centre, "centre: its output raster is different when it is made in tiles"),
        ("factors", blur, "factor blur: it is different when it is made in tiles"),
        ("factors", noise, "factor noise: the same inputs give different results"),
        ("samplers", Sampler("wet", lambda given: given.floods[:9], "Floods"), "the background's"),
        (
            "learners",
            Learner("raw", lambda _: {}, lambda _: lambda rows: rows[:, 1], "HAND"),
            "0 to 1",
        ),
    ],
)
def test_a_breach_is_named(monkeypatch, kind, declared, breach):
    monkeypatch.setitem(sys.modules, "faulty", plugin := ModuleType("faulty"))
    setattr(plugin, f"overbank_{kind}", hookimpl(lambda: [declared]))
    with pytest.raises(PluginError, match=breach):
        check_plugin(plugin)


@pytest.mark.slow
def test_the_example_passes_its_own_tests():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]
    result = subprocess.run(
        command, cwd=ROOT / "plugins/overbank-example", capture_output=True, text=True
    )
    assert "2 passed" in result.stdout, result.stdout
