"""Against FEMA's hydraulic models of four floods at Muncy and four in Houston."""

import numpy as np
import pytest
import shapely

from benchmarks.depth import errors, extents, floods, gauges
from overbank.api.grid import Grid
from overbank_flood import assess, depth, inundate
from tests.support import features, shared

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def references():
    return list(floods(shared("muncy").parent))


def test_depth_has_at_most_half_the_error_of_the_better_simple_method(references):
    assert np.exp(np.log([errors(flood)["Ratio"] for flood in references]).mean()) <= 0.5


def test_five_levels_beat_the_best_stage_on_hand(references):
    rows = {flood.name: extents(flood) for flood in references}
    assert all(row["Five levels"] > row["Best stage on HAND"] for row in rows.values())
    assert all(rows[f"Muncy, {period}-year"]["Five levels"] >= 0.9 for period in (50, 100, 500))
    # Much of the 10-year flood is Muncy Creek's own, which levels on the river cannot give.
    assert rows["Muncy, 10-year"]["Five levels"] >= 0.85
    assert rows["Muncy, 10-year"]["And one on the creek"] >= 0.9


def test_a_valley_that_was_not_modelled_is_not_called_dry(references):
    flood = references[2]
    found, grid = inundate(flood.dem, levels=gauges(flood)).depth, Grid.of(flood.dem)
    assert np.count_nonzero((found == 0) & (flood.depths > 0)) < 0.01 * flood.outline.sum()
    # The valley north of Muncy Creek is behind an embankment, and over 5 m deep by FEMA's model.
    cells = np.nonzero((flood.depths[:340, 520:] > 5) & (flood.dem.values[:340, 520:] < 151))
    places = features(*shapely.points(*grid.centres(cells[0], cells[1] + 520)), crs=grid.crs)
    rows = assess(places, grid.raster(np.ones(grid.shape)), depth=found).assets
    assert len(rows) > 100
    assert set(rows["depth_status"]) <= {"not modelled", "flooded"}
    assert (rows["depth_status"] == "not modelled").sum() > 100


def test_calgarys_outline_which_climbs_the_bluffs_gives_no_great_depth():
    result = depth(shared("calgary/dem.tif"), shared("calgary/floods.tif"))
    assert result.depth.max() <= 7
    assert (result.depth > 0).sum() > 0.5 * (result.reliable != 255).sum()


@pytest.mark.parametrize("given", [[4.5] * 4, [4, 3, 5, 4.5]])
def test_a_surge_in_lincolnshire_stands_no_higher_than_its_levels(given):
    places = shapely.points([(0.33, 53.15), (0.25, 53.35), (0, 52.95), (0.2, 53.06)])
    result = inundate(
        shared("lincolnshire/dem.tif"), levels=features(*places, crs=4326, level=given)
    )
    assert min(given) <= result.level.min() <= result.level.max() <= max(given)
    assert (result.extent == 1).sum() * 0.05**2 > 1000
