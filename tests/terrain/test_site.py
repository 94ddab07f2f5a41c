"""The public `Site` and its `Drainage`, as a plugin's factor sees them."""

import weakref
from dataclasses import replace

import numpy as np
import pytest

from overbank.api import Drainage, Factor, PluginError, Site
from overbank.engine.registry import installed
from overbank.engine.runner import Runner
from overbank_flood import factors
from overbank_flood.terrain.catalogue import FACTORS
from tests.support import raster, valleys

# Two streams run from the top corners, meet in the middle, and leave by the bottom.
FORK = [
    [30, 30, 30, 30, 30, 30, 30],
    [30, 16, 30, 30, 30, 17, 30],
    [30, 25, 14, 30, 15, 25, 30],
    [30, 25, 25, 12, 25, 25, 30],
    [30, 25, 25, 11, 25, 25, 30],
    [30, 30, 30, 10, 30, 30, 30],
]
STREAMS = np.array(FORK) < 20


def derive(declared, dem, **inputs):
    registry = replace(installed(), factors={each.name: each for each in declared})
    inputs = {"dem": dem, "names": list(registry.factors)} | inputs
    return Runner(registry).run(factors, inputs).outputs.factors


def plugin_factor(compute, dem=None):
    dem = raster(FORK, 100) if dem is None else dem
    return derive([Factor("own", compute, "A test.", "", "a test")], dem)["own"].to_numpy()


def test_a_plugin_finds_the_reaches_of_a_fork():
    expected = np.zeros((6, 7))
    expected[[1, 2], [1, 2]], expected[[1, 2], [5, 4]], expected[3:, 3] = 1, 2, 3
    found = plugin_factor(lambda site: site.drainage.reaches(STREAMS))
    np.testing.assert_array_equal(found, expected)
    assert not plugin_factor(lambda site: site.drainage.reaches(site.heights < 0)).any()


def test_a_plugin_finds_the_first_stream_below_by_hand():
    # From (3, 1), 11 m over a diagonal to (2, 2) is steepest. From (4, 1) the way is by (4, 2).
    cells = [3, 3, 4, 3], [1, 5, 1, 3]

    def reach_below(site):
        return site.drainage.at_first_stream(site.drainage.reaches(STREAMS), STREAMS)

    assert plugin_factor(reach_below)[cells].tolist() == [1, 2, 3, 3]
    assert plugin_factor(lambda site: site.drainage.directions)[cells].tolist() == [128, 32, 1, 4]
    heights = plugin_factor(lambda site: site.drainage.height_above(STREAMS))
    assert heights[cells].tolist() == [11, 10, 14, 0]
    distances = plugin_factor(lambda site: site.drainage.distance_to(STREAMS))
    assert distances[cells] == pytest.approx([141.4, 141.4, 200, 0], rel=1e-3)


def test_flow_that_meets_no_stream_has_no_value_or_its_outlets():
    def below(**how):
        return plugin_factor(
            lambda site: site.drainage.at_first_stream(site.heights, site.heights == 14, **how)
        )[1, [1, 5]]

    np.testing.assert_array_equal(below(), [14, np.nan])
    np.testing.assert_array_equal(below(or_outlet=True), [14, 10])


def test_a_plugin_can_accumulate_by_the_order_and_directions():
    def count_upstream(site):
        width, cells = site.grid.shape[1], np.ones(site.heights.size)
        moves = [1, width + 1, width, width - 1, -1, -width - 1, -width, 1 - width]
        move_of = dict(zip(2 ** np.arange(8), moves, strict=True))
        directions = site.drainage.directions.ravel()
        for cell in site.drainage.order.tolist():
            if directions[cell]:
                cells[cell + move_of[directions[cell]]] += cells[cell]
        return cells.reshape(site.grid.shape) * site.grid.cell_area[:, np.newaxis]

    dem = raster(valleys(70, 8200)[0], 100)  # wide enough to be routed in three strips
    area = factors(dem, names=["accumulation"]).factors["accumulation"]
    np.testing.assert_allclose(plugin_factor(count_upstream, dem), area, rtol=1e-5)


def test_an_array_off_the_grid_is_refused():
    with pytest.raises(PluginError, match=r"shape \(2, 7\)"):
        plugin_factor(lambda site: site.drainage.height_above(STREAMS[:2]))


def test_only_the_latest_scale_is_kept():
    made = []

    def intermediate(site, scale):
        assert all(earlier() is None for earlier in made)
        made.append(weakref.ref(values := site.heights * scale))
        return values

    def total(site):
        return sum(site.latest(intermediate, scale).copy() for scale in (1, 1, 2, 2))

    assert (plugin_factor(total)[0, 0], len(made)) == (180, 2)


class Only:
    """Shows nothing of an object but what a protocol declares."""

    def __init__(self, protocol, hidden):
        self.__allowed, self.__hidden = protocol.__protocol_attrs__, hidden

    def __getattr__(self, name):
        assert name in self.__allowed, f"{name} is not public"
        return getattr(self.__hidden, name)


class PublicSite(Only):
    def __init__(self, site):
        super().__init__(Site, site)
        self.__site = site

    @property
    def drainage(self):
        return Only(Drainage, self.__site.drainage)

    def once(self, function, *arguments):
        return self.__site.once(publicly, function, *arguments)

    def latest(self, function, *arguments):
        return self.__site.latest(publicly, function, *arguments)


def publicly(site, function, *arguments):
    return function(PublicSite(site), *arguments)


@pytest.mark.parametrize("with_water", [False, True])
def test_the_built_in_factors_need_only_the_protocols(with_water):
    heights = valleys()[0]
    heights[-15:] = 0
    layers = {"red": raster(heights + 1, 100), "nir": raster(heights + 2, 100)}
    inputs = {"layers": layers} | ({"water": raster(heights < 30, 100)} if with_water else {})
    confined = [
        replace(each, compute=lambda site, own=each.compute: publicly(site, own))
        for each in FACTORS
    ]
    found = derive(confined, raster(heights, 100), **inputs)
    assert found["sea"].any()
    assert found.equals(derive(FACTORS, raster(heights, 100), **inputs))
