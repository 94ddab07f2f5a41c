"""What each release wrote still opens. Its land and floods are simulated."""

import io
import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import overbank_flood
from overbank.api import InputError
from tests.server.harness import Server
from tests.support import eventually, raster, read_tif, valleys

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0"])
def release(request):
    return request.param


def only(release):
    return pytest.mark.parametrize("release", [release], indirect=True)


@pytest.fixture(scope="module")
def folder(release, tmp_path_factory):
    with ZipFile(Path(__file__).with_name(f"{release}.zip")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("release"))
    return folder


@pytest.fixture(scope="module")
def jobs(folder):
    return json.loads((folder / "jobs.json").read_text())


@pytest.fixture(scope="module")
def server(release, folder):
    """Version 0.1.0 had no cache, so nothing that it wrote may be evicted from one."""
    with Server(folder, workers=1, max_cache_mb=0 if release == "0.1.0" else 2048) as server:
        yield server


def download(server, url):
    return server.get(url).raise_for_status().content


def test_every_job_and_every_output_of_every_step_is_served(server, folder, jobs):
    listed = {job["processID"]: job["status"] for job in server.get("/jobs").json()["jobs"]}
    assert listed == {"study": "successful", "predict": "successful", "sample": "failed"}
    for process in ("study", "predict"):
        job = f"/jobs/{jobs[process]}"
        for step in server.get(f"{job}/provenance").json()["steps"]:
            assert all(download(server, link["href"]) for link in step["outputs"].values())
            assert step["outputs"]
        bundle = ZipFile(io.BytesIO(download(server, f"{job}/bundle")))
        assert f"{process}.stac.json" in bundle.namelist()
    for collection in server.get("/collections").json()["collections"]:
        view = "items" if collection["id"].endswith(("samples", "polygons")) else "map?width=50"
        assert download(server, f"/collections/{collection['id']}/{view}")
    cut = f"/collections/{jobs['study']}.susceptibility/coverage?bbox=-180,-90,180,90"
    expected = read_tif(folder / "study-susceptibility.tif")
    np.testing.assert_array_equal(read_tif(io.BytesIO(download(server, cut))), expected)


@pytest.mark.parametrize("process", ["study", "predict"])
def test_a_click_on_its_map_is_explained(server, jobs, process):
    job = f"/jobs/{jobs[process]}"
    first = server.get(f"{job}/map").json()["collections"][0]
    longitude, latitude = np.reshape(first["bbox"], (2, 2)).mean(axis=0).tolist()
    place = {"longitude": longitude, "latitude": latitude}
    values = server.get(f"{job}/values", params=place | {"collections": first["id"]}).json()
    explained = server.get(f"{job}/probe", params=place).json()
    assert explained["value"] == pytest.approx(values[first["id"]][first["output"]], abs=1e-6)


def test_its_jobs_have_titles_and_are_found_by_their_files(server, jobs):
    found = {job["processID"]: job for job in server.get("/jobs?q=FLOODS.tif").json()["jobs"]}
    assert set(found) == {"study", "predict"}
    assert found["study"]["title"] == "Flood susceptibility study: dem.tif"
    assert found["predict"]["files"] == ["dem.tif", "floods.tif"]


@pytest.mark.parametrize(
    ("process", "model", "factors", "expected"),
    [
        ("predict", "3.model", "1.factors", "prediction.tif"),
        ("study", "model", "2.factors", "study-susceptibility.tif"),
    ],
)
def test_a_stored_model_predicts_the_same_from_the_stored_factors(
    server, folder, jobs, process, model, factors, expected
):
    results = f"{server.url}/jobs/{jobs[process]}/results"
    inputs = {"model": {"href": f"{results}/{model}"}, "factors": {"href": f"{results}/{factors}"}}
    made = server.execute("predict", inputs).json()["prediction"]["href"]
    predicted = read_tif(io.BytesIO(download(server, made)))
    np.testing.assert_allclose(predicted, read_tif(folder / expected), atol=1e-6)
    assert np.nanstd(predicted) > 0.1


def test_a_model_file_predicts_the_same_in_python(server, folder, jobs):
    stack = download(server, f"/jobs/{jobs['predict']}/results/1.factors")
    (folder / "factors.tif").write_bytes(stack)
    predicted = overbank_flood.predict(folder / "model.json", folder / "factors.tif").prediction
    np.testing.assert_allclose(predicted, read_tif(folder / "prediction.tif"), atol=1e-6)


@only("0.1.0")
def test_a_replay_finds_its_uploads_and_leaves_the_old_steps_alone(server, folder, jobs):
    results = folder / "overbank-workspace/store/results"
    old = server.get(f"/jobs/{jobs['predict']}/provenance").json()
    job = server.submit("predict", old["request"]["inputs"])
    assert server.wait(job)["status"] == "successful"
    new = server.get(f"{job}/provenance").json()
    eventually(lambda: not (results / new["steps"][0]["key"] / "factors.zarr").exists())
    assert (results / old["steps"][0]["key"] / "factors.zarr").exists()


@only("0.2.0")
def test_an_anchored_model_keeps_its_classes_and_knows_newer_factors(server, folder, jobs):
    model, stored = folder / "study-model.json", folder / "study-factors.tif"
    stored.write_bytes(download(server, f"/jobs/{jobs['study']}/results/2.factors"))
    classes = overbank_flood.classify(overbank_flood.predict(model, stored).prediction).classes
    np.testing.assert_array_equal(classes, read_tif(folder / "study-classes.tif"))
    dem = raster(valleys(50, 60)[0], 100)
    with pytest.raises(InputError, match=r"older version of Overbank.*train it again"):
        overbank_flood.predict(model, overbank_flood.factors(dem).factors)
    with pytest.raises(InputError, match=r"older version of Overbank.*train it again"):
        overbank_flood.study(dem, model=model)


@only("0.2.0")
def test_a_model_says_when_its_factors_are_of_a_newer_version(folder, caplog):
    newer = overbank_flood.factors(
        raster(valleys(50, 60)[0], 100), names=["slope", "hand", "aspect"]
    )
    overbank_flood.predict(folder / "model.json", newer.factors)
    assert "from a newer version of Overbank than the model's" in caplog.text
