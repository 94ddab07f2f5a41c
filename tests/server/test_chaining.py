import io

import numpy as np
from owslib.ogcapi.processes import Processes

import overbank_flood
from tests.support import read_tif, shared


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


def test_the_same_study_twice_recomputes_nothing(server, valley):
    def results():
        return {path: path.stat().st_mtime_ns for path in server.folder.rglob("results/**/*")}

    def run():
        inputs = {"dem": server.upload(valley.dem), "floods": server.upload(valley.floods)}
        job = server.submit("study", inputs | {"learner": "logistic"})
        return server.wait(job), server.get(f"{job}/results").json()

    first, first_results = run()
    assert {"processID": "factors", "reused": False} in first["steps"]
    stored = results()
    second, second_results = run()
    assert second["steps"] == [{"processID": "study", "reused": True}]
    assert results() == stored != {}
    assert second_results["scores"] == first_results["scores"]
    assert "<h1>" in server.get(second_results["report"]["href"]).text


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
