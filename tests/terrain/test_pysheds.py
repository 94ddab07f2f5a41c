"""The separate pysheds plugin, which deploy/run installs."""

import numpy as np
import pytest

from overbank.api.grid import Grid
from overbank_flood import factors, flow
from tests.support import raster, read_tif, shared, valleys

pytestmark = pytest.mark.slow

ROUTINGS = ("dinf", "mfd")


def derive(dem, *names, **inputs):
    stack = factors(dem, names=list(names), **inputs).factors
    return [stack[name].to_numpy() for name in names]


@pytest.mark.parametrize("routing", ROUTINGS)
@pytest.mark.parametrize("wet", [False, True])
def test_area_is_conserved_over_flats_voids_coasts_and_burned_rivers(routing, wet):
    heights = np.round(valleys(60, 70)[0] / 3)
    heights[:, :4] = np.nan
    dem = raster(heights, 0.01, "EPSG:4326", west=10, north=61)
    water = dem.copy(data=np.float32(np.indices(dem.shape)[1] == 30)) if wet else None
    names = [f"{routing}_{name}" for name in ("accumulation", "twi", "hand")]
    area, twi, hand, direction = derive(dem, *names, "flow_direction", water=water)
    known = ~np.isnan(heights)
    assert area[direction == 0].sum() == pytest.approx(Grid.of(dem).area(known), rel=1e-5)
    assert np.isfinite(twi[known]).all()
    assert (hand[known] >= 0).all()


@pytest.mark.parametrize("routing", ROUTINGS)
def test_a_degree_grid_gives_what_the_same_land_in_metres_gives(routing):
    heights = valleys(40, 50)[0]
    degrees = raster(heights, 1 / 3600, "EPSG:4326", west=10, north=60)
    metres = raster(heights, tuple(sizes.mean() for sizes in Grid.of(degrees).cell_size))
    name = f"{routing}_accumulation"
    np.testing.assert_allclose(derive(degrees, name)[0], derive(metres, name)[0], rtol=2e-3)


def test_hand_is_the_mean_drop_by_share_of_flow():
    # The centre sends 2/3 of its flow to a river 2 m below it, and 1/3 to one 1 m below.
    dem = raster([[20, 20, 20], [8, 10, 9], [20, 20, 20]])
    water = raster([[0, 0, 0], [1, 0, 1], [0, 0, 0]])
    mfd, dinf = derive(dem, "mfd_hand", "dinf_hand", water=water, drop=0)
    assert (mfd[1, 1], dinf[1, 1]) == pytest.approx([5 / 3, 2])


def test_d_infinity_agrees_with_taudem():
    folder = shared("dems/eno")
    (area,) = derive(folder / "enogeo.tif", "dinf_accumulation", depressions="fill")
    theirs = read_tif(folder / "enogeosca.tif")
    # TauDEM's specific area is the count of cells times their width.
    src = flow(folder / "enogeo.tif").area
    ratio = (area * 1e6 / Grid.of(src).cell_size[1][:, np.newaxis] / theirs)[theirs > 0]
    assert np.mean(np.abs(ratio - 1) < 0.01) > 0.99

    streams = src.copy(data=np.nan_to_num(read_tif(folder / "enogeosrc.tif")))
    (hand,) = derive(folder / "enogeo.tif", "dinf_hand", water=streams, drop=0, depressions="fill")
    theirs = read_tif(folder / "enogeoddvave.tif")
    assert np.mean(np.abs(hand - theirs)[theirs >= 0] < 0.01) > 0.999


def test_our_fill_equals_pysheds():
    from pysheds.grid import Grid as Sheds
    from pysheds.sview import Raster, ViewFinder

    path = shared("dems/rio_terrain/dem_5m.tif")
    heights = read_tif(path)[:400, :400]
    dem = Raster(heights.copy(), ViewFinder(shape=heights.shape, nodata=np.float64(np.nan)))
    theirs = Sheds(dem.viewfinder).fill_depressions(dem)
    assert (theirs > heights).any()
    np.testing.assert_array_equal(flow(raster(heights, 5)).filled, theirs)
