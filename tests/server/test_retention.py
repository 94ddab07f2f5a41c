"""What a server keeps, what it treats as a cache, and what it makes again."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.server.harness import Server
from tests.support import eventually, read_tif, write_tif

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("retention"), workers=1, max_cache_mb=0) as server:
        yield server


def store(server):
    return server.folder / "overbank-workspace/store"


def run(server, process, **inputs):
    """A job's address, and the folder of each of its steps."""
    job = server.execute(process, inputs).raise_for_status().links["monitor"]["url"]
    steps = server.get(f"{job}/provenance").json()["steps"]
    return job, [store(server) / "results" / step["key"] for step in steps]


def cells(server, url):
    return read_tif(io.BytesIO(server.get(url).raise_for_status().content)).tolist()


def evicted(folder):
    return eventually(lambda: not (folder / "mask.zarr").exists())


def test_a_step_leaves_the_cache_and_is_made_again_when_asked_for(server, hand):
    job, (own, step) = run(server, "count-lowland", hand=hand)
    evicted(step)
    assert (own / "cells.json").exists()
    assert server.get(run(server, "count-lowland", hand=hand)[0]).json()["steps"][0]["reused"]
    collection = job.replace("/jobs/", "/collections/") + ".2.mask"
    assert server.get(collection).json()["layers"]
    assert not (step / "mask.zarr").exists()

    before = server.get("/jobs?limit=100").json()["jobs"]
    urls = [f"{job}/results/2.mask", f"{collection}/coverage?subset=x(*:*)"] * 3
    with ThreadPoolExecutor(len(urls)) as threads:
        assert list(threads.map(lambda url: cells(server, url), urls)) == [[[1, 0]]] * len(urls)
    assert server.get("/jobs?limit=100").json()["jobs"] == before


def test_an_evicted_step_serves_as_an_input_and_is_then_kept(server, hand):
    nested = {"process": "lowland", "inputs": {"hand": hand, "max_height": 2}}
    job, (step, _) = run(server, "echo", text="", image=nested)
    counted, (other, *_) = run(server, "count-lowland", hand=nested)
    # An echo is not reusable, so its job could not make the step again.
    evicted(run(server, "count-lowland", hand=hand, scale=2)[1][1])
    assert (step, (step / "mask.zarr").exists()) == (other, True)
    server.delete(job)
    evicted(step)

    made, _ = run(server, "lowland", hand={"href": f"{counted}/results/1.mask"}, max_height=0.5)
    assert cells(server, f"{made}/results/mask") == [[0, 1]]


def test_an_export_leaves_the_cache_but_its_result_does_not(server, hand):
    job, (folder,) = run(server, "lowland", hand=hand, max_height=3)
    assert cells(server, f"{job}/results/mask") == [[1, 0]]
    assert list(folder.glob("*.export"))
    eventually(lambda: not list(folder.glob("*.export")))
    assert (folder / "mask.zarr").exists()
    assert cells(server, f"{job}/results/mask") == [[1, 0]]


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 0)])
@pytest.mark.parametrize("name", ["mask.zarr/mask/c/0/0", ".manifest.json"])
def test_a_damaged_result_is_made_again_and_harms_no_other(server, hand, name, damage):
    job, (folder,) = run(server, "lowland", hand=hand, max_height=4)
    damage(folder / name)
    assert server.get("/collections").status_code == 200
    collection = job.replace("/jobs/", "/collections/")
    assert cells(server, f"{collection}.mask/coverage?subset=x(*:*)") == [[1, 0]]
    damage(folder / name)
    again, _ = run(server, "lowland", hand=hand, max_height=4)
    assert not server.get(again).json()["steps"][0]["reused"]


def test_a_damaged_result_that_cannot_be_made_again_says_so(server, hand):
    job, (folder,) = run(server, "echo", text="", image=hand)
    (folder / "image.zarr/image/c/0/0").unlink()
    for end in ("results/image", "bundle"):
        answer = server.get(f"{job}/{end}")
        assert (answer.status_code, "cannot be made again" in answer.text) == (404, True)


def test_a_truncated_upload_is_refused_until_it_is_uploaded_again(server, tmp_path):
    path = write_tif(tmp_path / "cut.tif", np.float32([[1, 9, 2]]))
    link = server.upload(path)
    os.truncate(next(store(server).glob("uploads/*/cut.tif")), path.stat().st_size - 4)
    assert server.get(link["href"]).status_code == 404
    assert "damaged or gone" in server.execute("count-lowland", {"hand": link}).json()["detail"]
    assert server.upload(path) == link
    assert server.get(link["href"]).content == path.read_bytes()


def test_bundles_do_not_pile_up(server, hand):
    jobs = [run(server, "lowland", hand=hand, max_height=6)[0] for _ in range(3)]
    assert all(server.get(f"{job}/bundle").content.startswith(b"PK") for job in jobs)
    assert not [*store(server).rglob("*.zip"), *store(server).rglob(".bundle")]


def test_dismissing_a_running_job_leaves_no_draft(server, gates):
    job = server.submit("misbehave", gates[0].inputs)
    gates[0].reached()
    assert list((store(server) / "scratch").iterdir())
    server.delete(job)
    eventually(lambda: not list((store(server) / "scratch").iterdir()))
