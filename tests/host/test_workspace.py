"""The command's workspace keeps results, and treats their steps as a cache."""

from pathlib import Path

import numpy as np
import pytest

from overbank.cli.run import run_request
from overbank.cli.workspace import Workspace
from overbank.store.cache import entries_to_evict
from tests.support import read_tif


@pytest.fixture
def run(valley, tmp_path):
    hand = {"process": "hand", "inputs": {"dem": {"href": str(valley.dem)}}}
    classes = {"process": "classify", "inputs": {"raster": hand, "breaks": [5]}}

    def run(process, megabytes):
        request = {"hand": hand, "classify": classes}[process]
        files = run_request(request, Path(), tmp_path / "out", tmp_path, max_cache_mb=megabytes)
        return read_tif(files[0])

    return run


def rasters(workspace):
    return {path.stem for path in workspace.glob("store/results/*/*.zarr")} - {"streams"}


def test_a_step_stays_while_there_is_room_and_is_made_again_when_needed(run, tmp_path):
    first = run("classify", 1)
    assert rasters(tmp_path) == {"hand", "classes"}
    run("classify", 0)
    assert rasters(tmp_path) == {"classes"}
    np.testing.assert_array_equal(run("classify", 0), first)


@pytest.mark.parametrize("order", [("hand", "classify"), ("classify", "hand", "classify")])
def test_a_step_that_was_ever_asked_for_is_kept(run, tmp_path, order):
    for process in order[:-1]:
        run(process, 1)
    run(order[-1], 0)
    assert rasters(tmp_path) == {"hand", "classes"}


def test_nothing_is_evicted_while_another_run_may_need_it(run, tmp_path):
    with Workspace(tmp_path, 0).in_use():
        run("classify", 0)
        assert rasters(tmp_path) == {"hand", "classes"}
    assert rasters(tmp_path) == {"classes"}


def test_a_killed_runs_draft_is_cleaned_up(run, tmp_path):
    (tmp_path / "store/scratch/tmp0123/draft").mkdir(parents=True)
    run("hand", 1)
    assert not list((tmp_path / "store/scratch").iterdir())


def test_those_used_longest_ago_go_first():
    assert entries_to_evict({"latest": 2**20, "earlier": 2**20, "earliest": 1}, 2) == ["earliest"]
