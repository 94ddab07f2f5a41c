import io
import json
from hashlib import sha256

import numpy as np
import pytest
import yaml
from owslib.ogcapi.processes import Processes

import overbank_flood
from tests.support import overbank, read_tif, shared, write_tif


@pytest.mark.slow
def test_owslib_chains_by_reference_and_gets_the_python_calls_numbers(server):
    case = shared("torridge")
    files = {"dem": case / "dem.tif", "floods": case / "floods.gpkg", "area": case / "area.gpkg"}
    dem, floods, area = map(server.upload, files.values())
    client = Processes(server.url, timeout=300)
    assert {"factors", "study"} <= {process["id"] for process in client.processes()}
    assert "xgboost" in client.process("train")["inputs"]["learner"]["schema"]["enum"]

    stack = client.execute("factors", {"dem": dem, "area": area})["factors"]
    samples = client.execute("sample", {"factors": stack, "floods": floods})["samples"]
    trained = client.execute("train", {"samples": samples, "folds": 2})
    made = client.execute("predict", {"model": trained["model"], "factors": stack})["prediction"]
    scores = client.execute("validate", {"susceptibility": made, "floods": floods})["scores"]
    assert all(set(link) == {"href", "type"} for link in (stack, samples, trained["model"], made))

    factors = overbank_flood.factors(files["dem"], area=files["area"]).factors
    table = overbank_flood.sample(factors, files["floods"]).samples
    model, own_scores = overbank_flood.train(table, folds=2)
    prediction = overbank_flood.predict(model, factors).prediction
    assert trained["scores"]["value"] == own_scores
    assert scores["value"] == overbank_flood.validate(prediction, files["floods"]).scores
    download = server.get(made["href"])
    np.testing.assert_array_equal(read_tif(io.BytesIO(download.content)), prediction)


def steps(status):
    return [(step["processID"], step["reused"]) for step in status["steps"]]


def chain(dem, floods, **training):
    """The request names `factors` twice."""
    factors = {"process": "factors", "inputs": {"dem": dem, "names": ["slope", "hand"]}}
    samples = {"process": "sample", "inputs": {"factors": factors, "floods": floods}}
    trained = {"samples": samples, "learner": "logistic", "folds": 0} | training
    model = {"process": "train", "inputs": trained, "outputs": {"model": {}}}
    return {"process": "predict", "inputs": {"model": model, "factors": factors}}


@pytest.fixture(scope="module")
def expected(valley):
    factors = overbank_flood.factors(valley.dem, names=["slope", "hand"]).factors
    samples = overbank_flood.sample(factors, valley.floods).samples
    model = overbank_flood.train(samples, learner="logistic", folds=0).model
    return overbank_flood.predict(model, factors).prediction


@pytest.mark.slow
def test_a_nested_request_runs_each_step_once_and_can_be_replayed(server, valley, expected):
    def run(request):
        job = server.submit(request["process"], request["inputs"])
        status = server.wait(job)
        return (
            job,
            steps(status),
            read_tif(io.BytesIO(server.get(f"{job}/results/prediction").content)),
        )

    files = server.upload(valley.dem), server.upload(valley.floods)
    job, ran, prediction = run(chain(*files))
    assert ran == [("factors", False), ("sample", False), ("train", False), ("predict", False)]
    np.testing.assert_array_equal(prediction, expected)
    changed = run(chain(*files, parameters={"value": {"max_iter": 77}}))[1]
    assert changed == [("factors", True), ("sample", True), ("train", False), ("predict", False)]

    provenance = server.get(f"{job}/provenance").json()
    first, _, third, _ = provenance["steps"]
    dem = {"input": "dem", "name": "dem.tif", "sha256": sha256(valley.dem.read_bytes()).hexdigest()}
    assert (first["files"], list(first["inputs"])) == ([dem], ["dem"])
    assert (third["parameters"]["learner"], third["version"]) == ("logistic", "1.1.0")
    assert provenance["versions"]["numpy"] == np.__version__
    assert server.get(third["outputs"]["model"]["href"]).json()["learner"] == "logistic"
    _, replayed, again = run(provenance["request"])
    assert replayed == [(name, True) for name, _ in ran]
    np.testing.assert_array_equal(again, expected)


@pytest.mark.parametrize(("name", "write"), [("chain.json", json.dumps), ("chain.yaml", yaml.dump)])
@pytest.mark.slow
def test_the_same_request_runs_from_the_command(valley, expected, remote, tmp_path, name, write):
    (tmp_path / "my dem.tif").write_bytes(valley.dem.read_bytes())
    (tmp_path / "floods.tif").write_bytes(valley.floods.read_bytes())
    request = chain({"href": "my dem.tif"}, {"href": f"{remote.url}/floods.tif"})
    (tmp_path / name).write_text(write(request))
    for source, out in ((name, "first"), ("first/predict.provenance.json", "replay")):
        result = overbank("run", tmp_path / source, "--out", tmp_path / out)
        assert result.returncode == 0, result.stderr
        np.testing.assert_array_equal(read_tif(tmp_path / out / "prediction.tif"), expected)


def test_independent_steps_run_side_by_side(server, gates):
    first, second = (
        {"process": f"{server.url}/processes/misbehave", "inputs": each.inputs}
        for each in gates[:2]
    )
    job = server.submit("add", {"first": first, "second": second})
    assert gates[0].reached().pid != gates[1].reached().pid
    for gate in gates:
        gate.open()
    server.wait(job)
    assert server.get(f"{job}/results").json() == {"cells": 2}


@pytest.mark.parametrize(
    ("model", "detail"),
    [
        ({"process": "hand"}, "model.dem: hand needs this input"),
        ({"process": "demo"}, "model: wrong type: this input takes model, but got raster"),
        ({"process": "demo", "outputs": {"modle": {}}}, "model: demo gives no modle; did you"),
        ({"process": "demo", "inputs": {"seed": "x"}}, "model.seed: Input should be"),
        (
            {"process": "demo", "inputs": {"seed": {"process": "echo", "inputs": {"text": "a"}}}},
            "model.seed: wrong type",
        ),
        ({"process": "trian"}, "model: there is no such process; did you mean train?"),
        ({"process": "http://elsewhere.example/processes/train"}, "model: only this server's"),
    ],
)
def test_a_chain_is_checked_whole_before_anything_is_fetched(server, remote, model, detail):
    inputs = {"factors": {"href": f"{remote.url}/factors.tif"}, "model": model}
    response = server.execute("predict", inputs)
    assert (response.status_code, remote.paths) == (400, [])
    assert response.json()["detail"].startswith(detail)


def test_a_nested_failure_names_its_place(server, tmp_path):
    dem = server.upload(write_tif(tmp_path / "no_crs.tif", [[1.0]], crs=None))
    response = server.execute("lowland", {"hand": {"process": "hand", "inputs": {"dem": dem}}})
    assert (response.status_code, response.json()["input"]) == (400, "hand.dem")


def test_a_remote_input_that_has_changed_gets_no_old_result(server, remote, tmp_path):
    link = {"href": f"{remote.url}/hand.tif?signature=secret"}
    for values, cells in (([[1, 9]], 1), ([[1, 2]], 2)):
        write_tif(tmp_path / "hand.tif", np.float32(values))
        answer = server.execute("count-lowland", {"hand": link})
        assert answer.json() == {"cells": cells}
    fetched = server.get(answer.links["monitor"]["url"] + "/provenance").json()["fetched"]
    assert list(fetched.values()) == [f"{remote.url}/hand.tif"]


@pytest.mark.slow
def test_the_same_study_twice_recomputes_nothing(server, valley):
    def results():
        return {path: path.stat().st_mtime_ns for path in server.folder.rglob("results/*/*.zarr")}

    def run():
        inputs = {"dem": server.upload(valley.dem), "floods": server.upload(valley.floods)}
        job = server.submit("study", inputs | {"learner": "logistic"})
        return server.wait(job), server.get(f"{job}/results").json()

    first, first_results = run()
    assert ("factors", False) in steps(first)
    stored = results()
    second, second_results = run()
    assert steps(second) == [("study", True)]
    assert results() == stored != {}
    assert second_results["scores"] == first_results["scores"]
    assert "<h1>" in server.get(second_results["report"]["href"]).text


@pytest.mark.slow
def test_a_downloaded_stack_and_a_json_result_serve_as_inputs(server, valley, tmp_path):
    inputs = {"dem": server.upload(valley.dem), "names": ["slope", "aspect"]}
    link = server.execute("factors", inputs).json()["factors"]
    (tmp_path / "stack.tif").write_bytes(server.get(link["href"]).content)
    samples = overbank_flood.sample(tmp_path / "stack.tif", valley.floods).samples
    assert samples.attrs["factors"]["aspect"]["kind"] == "circular"

    dem = {"raster": inputs["dem"]}
    by_link = {"breaks": {"transmissionMode": "reference"}}
    breaks = server.execute("classify", dem, outputs=by_link).json()["breaks"]
    again = server.execute("classify", dem | {"breaks": breaks}).json()["breaks"]
    assert again == server.get(breaks["href"]).json()
