"""Against FEMA's hydraulic models of four floods at Muncy and four in Houston."""

import numpy as np
import pytest

from benchmarks.depth import errors, extents, floods
from tests.support import shared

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
