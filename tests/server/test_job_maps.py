"""What a job's map asks of the server: values, reasons, a backdrop and rows, beside the queue."""

import io
from pathlib import Path

import morecantile
import numpy as np
import pandas as pd
import pytest

from overbank.store.backends import DiskBackend
from overbank.store.results import Store
from tests.server.harness import Gate, Server, bearer
from tests.server.test_collections import TO_DEGREES, pixels
from tests.support import centre, install_plugin, write_tif

pytestmark = pytest.mark.slow

TOKENS = {"ana": "the-secret-token-of-ana", "ben": "the-secret-token-of-ben"}
BEN = bearer(TOKENS["ben"])
NUMBERED = np.float32(1000 * np.arange(600)[:, np.newaxis] + np.arange(700))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    install_plugin(folder, "probing", Path(__file__).with_name("probing_plugin.py").read_text())
    with Server(folder, TOKENS["ana"], tokens=TOKENS, workers=1) as server:
        yield server


def run(server, id, **inputs):
    return server.execute(id, inputs).raise_for_status().links["monitor"]["url"]


@pytest.fixture(scope="module")
def study(server, valley):
    """From a DEM alone. With an area, its report derives a second stack of factors."""
    area = server.upload(write_tif(server.folder / "area.tif", np.ones((110, 140), "f4"), cell=100))
    return run(server, "study", dem=server.upload(valley.dem), area=area)


@pytest.fixture(scope="module")
def doubled(server):
    source = server.upload(write_tif(server.folder / "numbered.tif", NUMBERED))
    return run(server, "double", source=source)


def at(row, column, cell=30):
    place = TO_DEGREES(*centre(row, column, cell).coords[0])
    return dict(zip(("longitude", "latitude"), place, strict=True))


def every_job(server):
    states = ["accepted", "running", "successful", "failed", "dismissed"]
    listed = server.get("/jobs", params={"status": states, "limit": 1000}).json()["jobs"]
    return {job["jobID"] for job in listed}


def results_of(server, job):
    """The store, and the folder of each process's first result."""
    steps = server.get(f"{job}/provenance").json()["steps"]
    store = Store(DiskBackend(server.folder / "overbank-workspace/store"))
    return store, {step["processID"]: f"results/{step['key']}" for step in steps[::-1]}


def backdrop_tile(server, job, place, **options):
    tiles = server.get(f"{job}/backdrop", **options).json()["tiles"]
    tile = morecantile.tms.get("WebMercatorQuad").tile(*place.values(), 13)
    return pixels(server.get(tiles.format(**tile._asdict()), **options))


def test_a_place_is_explained_as_assess_does_while_every_worker_is_busy(server, study, tmp_path):
    places = pd.DataFrame([at(row, column, 100) for row in (20, 90) for column in (10, 25, 27, 70)])
    places.to_csv(tmp_path / "homes.csv", index=False)
    files = {name: {"href": f"{study}/results/{name}"} for name in ("classes", "model")}
    files["factors"] = {"href": f"{study}/results/2.factors"}
    job = run(server, "assess", assets=server.upload(tmp_path / "homes.csv"), **files)
    assessed = pd.read_csv(io.BytesIO(server.get(f"{job}/results/table").content))
    assert assessed["class"].nunique() > 1

    gate = Gate(tmp_path / "gate")
    busy = server.submit("misbehave", gate.inputs)
    gate.reached()
    before = every_job(server)
    found = [server.get(f"{study}/probe", params=each).json() for each in places.to_dict("records")]
    assert (server.get(busy).json()["status"], every_job(server)) == ("running", before)
    gate.open()
    assert [each["reason"] for each in found] == assessed["reason"].tolist()
    assert [each["class"] for each in found] == assessed["class"].tolist()
    assert any(" above a river, " in each["reason"] for each in found), found


def test_a_reader_gets_reasons_even_after_the_factors_have_left_the_cache(server, study):
    def ask(path, **query):
        return server.get(f"{study}/{path}", params=at(20, 25, 100) | query, headers=BEN)

    paths = "map", "probe", "backdrop", "results/importance/rows"
    assert [ask(path).status_code for path in paths] == [404] * 4
    server.put(f"{study}/readers", json={"readers": ["ben"]})
    first, before = ask("probe").json(), every_job(server)
    store, folders = results_of(server, study)
    for step in ("factors", "predict"):
        store.evict(folders[step])
    id = f"{study[-36:]}.susceptibility"
    assert ask("values", collections=id).json() == {id: {"susceptibility": first["value"]}}
    assert ask("probe").json() == first
    assert store.backend.is_intact(folders["factors"])
    assert every_job(server) == before


def test_a_click_gives_away_nothing_of_an_earlier_job_that_is_unshared_or_removed(
    server, study, valley
):
    def answers():
        asked = {"url": f"{mapped}/probe", "params": at(20, 25, 100)}
        return [server.get(**asked, headers=each).status_code for each in ({}, BEN)]

    server.put(f"{study}/readers", json={"readers": ["ben"]})
    earlier = run(server, "factors", dem=server.upload(valley.dem))
    files = {"model": f"{study}/results/model", "factors": f"{earlier}/results/factors"}
    mapped = run(server, "predict", **{name: {"href": href} for name, href in files.items()})
    server.put(f"{mapped}/readers", json={"readers": ["ben"]})
    assert answers() == [200, 404]
    server.put(f"{earlier}/readers", json={"readers": ["ben"]})
    assert answers() == [200, 200]
    server.delete(earlier)
    assert answers() == [404, 404]
    server.put(f"{study}/readers", json={"readers": []})


def test_any_plugins_probe_runs_apart_from_the_server_and_may_die(server, doubled):
    assert server.get(f"{doubled}/map").json()["probe"]
    answer = server.get(f"{doubled}/probe", params=at(550, 620)).json()
    assert answer["summary"] == "It was 550620."
    assert answer["process"] != server.process.pid
    assert server.get(f"{doubled}/probe?longitude=9&latitude=-1").status_code == 500
    assert server.get(f"{doubled}/probe", params=at(0, 7)).json()["summary"] == "It was 7."


def test_a_click_reads_only_the_chunk_that_it_falls_in(server):
    """So it takes no longer, and no more memory, on a grid of any size."""
    job = run(server, "double", source=server.upload(write_tif(server.folder / "b.tif", -NUMBERED)))
    store, folders = results_of(server, job)
    (chunk := store.backend.root / folders["double"] / "doubled.zarr/doubled/c/1/1").unlink()
    id = f"{job[-36:]}.doubled"

    def value(*cell):
        found = server.get(f"{job}/values", params=at(*cell) | {"collections": id})
        return found.json()[id]["doubled"]

    assert server.get(f"{job}/probe", params=at(3, 4)).json()["summary"] == "It was -3004."
    assert (value(3, 4), value(-1, 4), chunk.exists()) == (-6008, None, False)
    assert (value(550, 620), chunk.exists()) == (-1101240, True)


def test_relief_is_shaded_on_request_as_a_study_shades_it(server, study, valley):
    hand, place = run(server, "hand", dem=server.upload(valley.dem)), at(60, 70, 100)
    classes = run(server, "classify", raster={"href": f"{hand}/results/hand"}, breaks=[5])
    expected, before = backdrop_tile(server, study, place), every_job(server)
    assert len(np.unique(expected[..., 0])) > 20
    for job in (hand, classes):
        np.testing.assert_array_equal(backdrop_tile(server, job, place), expected)
    assert set(server.get(f"{hand}/results").json()) == {"hand", "streams"}
    assert every_job(server) == before

    # Sharing a job does not share the DEM of an earlier one.
    server.put(f"{classes}/readers", json={"readers": ["ben"]})
    assert not server.get(f"{classes}/map", headers=BEN).json()["backdrop"]
    server.put(f"{hand}/readers", json={"readers": ["ben"]})
    np.testing.assert_array_equal(backdrop_tile(server, classes, place, headers=BEN), expected)


def test_any_plugin_may_have_a_backdrop_and_terms(server, doubled):
    assert (backdrop_tile(server, doubled, at(300, 300)) == [255, 0, 0, 255]).all()
    assert server.get("/terms").json()["serial"]["title"] == "Serial number"


def test_rows_come_in_pages_and_lose_no_digit(server, doubled):
    def rows(output="table", **query):
        return server.get(f"{doubled}/results/{output}/rows", params=query)

    page = rows(offset=43, limit=5).json()
    assert (page["columns"], page["numberMatched"]) == (["serial", "part"], 45)
    assert page["rows"] == [["1152921504606847019", None], ["1152921504606847020", None]]
    assert rows(offset=45).json()["rows"] == []
    assert [each.status_code for each in (rows(limit=0), rows("doubled"))] == [400, 400]
