import base64
import email
import io
import re
from functools import cache

import jsonschema
import numpy as np
import pytest
import yaml
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT4

from overbank.engine.registry import installed
from tests.support import read_tif, shared, write_tif

EXCEPTIONS = "http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/"


@cache
def schemas():
    # The standard's oneOf branches overlap, so that nothing could ever match just one.
    texts = {
        path.name: re.sub(r"oneOf(?=:\s+- )", "anyOf", path.read_text())
        for path in shared("ogc-1.0").glob("*.yaml")
    }
    return Registry().with_resources(
        (name, Resource(yaml.safe_load(text), DRAFT4)) for name, text in texts.items()
    )


def conforming(response, schema):
    document = response.json()
    jsonschema.Draft4Validator({"$ref": f"{schema}.yaml"}, registry=schemas()).validate(document)
    return document


@pytest.fixture
def hand(server, tmp_path):
    return server.upload(write_tif(tmp_path / "hand.tif", np.float32([[1, 9]])))


def test_the_catalogue_follows_the_standards_schemas(server):
    for link in conforming(server.get("/"), "landingPage")["links"]:
        assert server.get(link["href"]).status_code == 200, link
    conforming(server.get("/conformance"), "confClasses")
    listed = conforming(server.get("/processes"), "processList")["processes"]
    assert len(listed) > 10
    for process in listed:
        served = conforming(server.get(f"/processes/{process['id']}"), "process")
        if declared := installed().processes.get(process["id"]):
            assert list(served["inputs"]) == list(declared.inputs)
            assert list(served["outputs"]) == list(declared.outputs)
    assert "Map flood susceptibility" in server.get("/processes/study?f=html").text


def test_an_async_job_reports_real_progress_and_then_its_results(server, tmp_path):
    go = tmp_path / "go"
    accepted = server.execute("misbehave", {"how": str(go)}, {"Prefer": "wait=5, respond-async"})
    assert (accepted.status_code, accepted.headers["preference-applied"]) == (201, "respond-async")
    job = accepted.headers["location"]
    assert job.endswith(conforming(accepted, "statusInfo")["jobID"])

    running = server.wait(job, lambda status: status["progress"] == 40)
    assert (running["status"], running["message"]) == ("running", "Waiting")
    early = server.get(f"{job}/results")
    assert (early.status_code, early.json()["type"]) == (404, EXCEPTIONS + "result-not-ready")

    go.touch()
    assert server.wait(job)["status"] == "successful"
    assert None not in conforming(server.get(job), "statusInfo").values()
    assert conforming(server.get(f"{job}/results"), "results") == {"cells": 1}
    newest = conforming(server.get("/jobs?limit=1"), "jobList")["jobs"]
    assert [each["jobID"] for each in newest] == [running["jobID"]]


def test_raw_answers(server, hand):
    alone = server.execute("lowland", {"hand": hand}, response="raw")
    assert read_tif(io.BytesIO(alone.content)).tolist() == [[1, 0]]
    assert server.get(alone.links["monitor"]["url"]).json()["status"] == "successful"

    by_link = {"mask": {"transmissionMode": "reference"}}
    linked = server.execute("lowland", {"hand": hand}, response="raw", outputs=by_link)
    assert linked.status_code == 204
    part = server.get(linked.links["mask"]["url"], headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, alone.content[:4])

    several = server.execute("classify", {"raster": hand}, response="raw")
    header = f"Content-Type: {several.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(header + several.content).get_payload()
    assert [part["Content-ID"] for part in parts] == ["<classes>", "<breaks>"]


def test_a_raster_may_go_in_and_out_by_value(server, hand):
    encoded = base64.b64encode(server.get(hand["href"]).content).decode()
    inputs = {"hand": {"value": encoded, "mediaType": "image/tiff"}, "max_height": {"value": 10}}
    answer = server.execute("lowland", inputs, outputs={"mask": {"transmissionMode": "value"}})
    content = base64.b64decode(conforming(answer, "results")["mask"]["value"])
    assert read_tif(io.BytesIO(content)).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("path", "kind"), [("/processes/absent", "no-such-process"), ("/jobs/absent", "no-such-job")]
)
def test_unknown_ids_are_typed(server, path, kind):
    response = server.get(path)
    assert (response.status_code, conforming(response, "exception")["type"]) == (
        404,
        EXCEPTIONS + kind,
    )


@pytest.mark.parametrize(
    ("change", "detail"),
    [
        ({"hand": None}, "hand: lowland needs this input"),
        ({"max_height": -1}, "max_height: Input should be greater than 0"),
        ({"height": 1}, "height: lowland has no such input"),
        ({"hand": 5}, "hand: wrong type"),
        ({"hand": "dem.tif"}, "hand: this is not base64"),
    ],
)
def test_a_bad_request_is_refused_before_a_job_is_made(server, hand, change, detail):
    before = server.get("/jobs?limit=1").json()
    response = server.execute("lowland", {"hand": hand} | change, {"Prefer": "respond-async"})
    assert response.status_code == 400
    assert response.json()["detail"].startswith(detail)
    assert server.get("/jobs?limit=1").json() == before


def test_a_bad_file_is_the_callers_fault_and_no_path_leaks(server, tmp_path):
    (tmp_path / "text.tif").write_text("no raster")
    write_tif(tmp_path / "no_crs.tif", [[1.0]], crs=None)
    for name, cause in (("text.tif", "cannot be read"), ("no_crs.tif", "no coordinate")):
        response = server.execute("flow", {"dem": server.upload(tmp_path / name)})
        assert response.status_code == 400
        assert response.json()["detail"].startswith(f"dem: {name}")
        assert cause in response.text
        assert str(server.folder) not in response.text


def test_a_result_of_the_wrong_type_is_refused(server, hand):
    mask = server.execute("lowland", {"hand": hand}).json()["mask"]
    response = server.execute("train", {"samples": mask})
    assert response.json()["detail"].startswith("samples: wrong type")


def test_our_own_fault_is_a_500_that_keeps_its_details(server):
    response = server.execute("misbehave", {"how": "raise"})
    assert response.status_code == 500
    assert "secret" not in response.text


def test_a_job_that_kills_its_worker_fails_and_the_server_goes_on(server, hand):
    status = server.wait(server.submit("misbehave", {"how": "die"}))
    assert status["status"] == "failed"
    assert "worker died" in status["message"]
    assert server.execute("count-lowland", {"hand": hand}).json() == {"cells": 1}
