"""The names of the input files, as a process that writes a page gets them."""

from typing import NamedTuple

import numpy as np

from overbank.api import Context, Document, Page, Raster, process
from overbank.engine.runner import Runner
from overbank.store.backends import DiskBackend
from overbank.store.results import Store
from tests.support import raster, write_tif


class Summed(NamedTuple):
    found: Document


class Written(NamedTuple):
    page: Page


@process(id="total", version="1")
def total(dem: Raster, context: Context) -> Summed:
    return Summed({"total": float(dem.sum()), "files": dict(context.file_names)})


@process(id="write", version="1")
def write(dem: Raster, context: Context) -> Written:
    context.run(total, dem=dem)
    return Written(repr(context.file_names))


def test_a_page_names_its_own_files_and_its_steps_are_still_reused(tmp_path):
    store = Store(DiskBackend(tmp_path / "store"))

    def run(name, owner="ana"):
        dem = write_tif(tmp_path / name, np.float32([[1, 2]]))
        result = Runner(store=store, owner=owner).run(write, {"dem": dem})
        return result.outputs.page, [step.reused for _, step in result.record.walk()]

    assert run("a.tif") == ("{'dem': ['a.tif']}", [False, False])
    assert run("a.tif") == ("{'dem': ['a.tif']}", [True, True])
    assert run("b.tif") == ("{'dem': ['b.tif']}", [False, True])
    assert run("c.tif", "ben") == ("{'dem': ['c.tif']}", [False, False])


def test_no_names_reach_a_process_without_a_page_or_come_from_arrays(tmp_path):
    assert total(write_tif(tmp_path / "a.tif", np.float32([[1, 2]]))).found["files"] == {}
    assert write(raster([1, 2])).page == "{}"
