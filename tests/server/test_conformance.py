"""OGC API - Processes 1.0: its official test suite restated, against its own schemas."""

import base64
import email
import io
import json
import re
from functools import cache
from itertools import product

import jsonschema
import pytest
import yaml
from openapi_spec_validator import validate
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT4

from overbank.engine.description import describe
from overbank.engine.registry import installed
from overbank.server.app import ROUTES
from tests import example_plugin
from tests.server.harness import ASYNC
from tests.support import eventually, read_tif, shared, write_tif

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
    train = describe(installed().find("train"), installed())
    assert server.get("/processes/train").json().items() >= train.items()


def test_the_process_list_comes_in_pages(server):
    ids, url = [], "/processes?limit=7"
    while url:
        page = conforming(server.get(url), "processList")
        ids += [process["id"] for process in page["processes"]]
        url = next((link["href"] for link in page["links"] if link["rel"] == "next"), None)
    others = [process.id for process in example_plugin.overbank_processes()]
    assert ids == sorted([*installed().processes, *others])
    assert len(server.get("/processes?limit=1").json()["processes"]) == 1
    assert server.get("/processes?limit=0").status_code == 400


def test_every_document_is_also_a_page_that_keeps_text_as_text(server):
    job = server.execute("echo", {"text": "<script>"}).links["monitor"]["url"]
    paths = "/", "/conformance", "/processes", "/processes/study", "/jobs", "/openapi"
    for path in (*paths, job, f"{job}/provenance", f"{job}/results"):
        page = server.get(path, headers={"Accept": "text/html,*/*;q=0.8"})
        assert page.text.startswith("<!doctype html>"), path
        assert "<script>" not in page.text
    assert "&lt;script&gt;" in page.text


def test_the_openapi_document_is_valid_whole_and_has_the_real_schemas(server):
    response = server.get("/openapi")
    assert response.headers["content-type"] == "application/vnd.oai.openapi+json;version=3.0"
    validate(document := response.json())
    assert set(re.findall(r'"\$ref":"(.)', response.text)) == {"#"}

    def shape(path):
        return re.sub(r"{.*?}", "{}", path)

    described = {
        (shape(path), method) for path, item in document["paths"].items() for method in item
    }
    served = {(shape(route.path), each.lower()) for route in ROUTES for each in route.methods}
    assert {each for each in served - described if each[1] != "head"} <= {("/app", "get")}

    body = document["paths"]["/processes/lowland/execution"]["post"]["requestBody"]
    schema = body["content"]["application/json"]["schema"] | {"components": document["components"]}
    fits = jsonschema.Draft4Validator(schema).is_valid
    assert fits({"inputs": {"hand": {"process": "hand"}, "max_height": 2}})
    assert not fits({"inputs": {"hand": {"href": "x"}, "max_height": 0}})
    assert not fits({"inputs": {}})


@pytest.mark.parametrize(
    ("prefer", "response", "mode"),
    list(product(["", "respond-async"], ["raw", "document"], ["value", "reference"])),
)
def test_echo_in_every_mix_of_modes(server, prefer, response, mode):
    outputs = {"text": {"transmissionMode": mode}}
    answer = server.execute(
        "echo", {"text": "é"}, {"Prefer": prefer}, response=response, outputs=outputs
    )
    assert answer.headers.get("preference-applied", "") == prefer
    if prefer:
        assert "monitor" in {link["rel"] for link in conforming(answer, "statusInfo")["links"]}
        links = {
            each["rel"]: each["href"] for each in server.wait(answer.headers["location"])["links"]
        }
        assert "monitor" not in links
        answer = server.get(links["http://www.opengis.net/def/rel/ogc/1.0/results"])
    if (response, mode) == ("raw", "value"):
        assert (answer.text, answer.headers["content-type"]) == ("é", "text/plain; charset=utf-8")
    elif response == "raw":
        assert (answer.status_code, server.get(answer.links["text"]["url"]).json()) == (204, "é")
    else:
        entry = conforming(answer, "results")["text"]
        assert (entry if mode == "value" else server.get(entry["href"]).json()) == "é"


def test_echo_takes_an_array_a_box_an_object_and_a_tiff(server, hand):
    box = {"bbox": [1.0, 2.0, 3.0, 4.0], "crs": "http://www.opengis.net/def/crs/OGC/1.3/CRS84"}
    plain = {"text": "a", "numbers": [1.5, 2.0], "bbox": box}
    inputs = plain | {"object": {"value": {"href": 1}}, "image": hand}
    results = conforming(server.execute("echo", inputs), "results")
    assert results.items() >= plain.items()
    assert results["object"]["value"] == {"href": 1}
    assert read_tif(io.BytesIO(server.get(results["image"]["href"]).content)).tolist() == [[1, 9]]


def test_a_wait_that_runs_out_becomes_a_job(server, gates):
    answer = server.execute("misbehave", gates[0].inputs, {"Prefer": "wait=1 , other"})
    assert (answer.status_code, answer.headers["preference-applied"]) == (201, "wait=1")
    gates[0].open()
    assert server.execute("echo", {"text": "a"}, {"Prefer": "wait=60"}).json() == {"text": "a"}


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {}}, 400),
        ({"json": []}, 400),
        ({"content": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ({"content": "{}", "headers": {"Content-Type": "text/plain"}}, 415),
        ({"json": {"inputs": {"text": "a"}, "outputs": {"txt": {}}}}, 400),
        (
            {
                "json": {
                    "inputs": {"text": "a"},
                    "outputs": {"text": {"format": {"mediaType": "a/b"}}},
                }
            },
            400,
        ),
    ],
)
def test_a_malformed_request_gets_an_exception(server, options, status):
    response = server.post("/processes/echo/execution", **options)
    assert (response.status_code, conforming(response, "exception")["status"]) == (status, status)


def test_the_job_list_filters_and_pages(server):
    def status(id, inputs):
        return server.get(server.execute(id, inputs).links["monitor"]["url"]).json()

    quick, slow = (status("echo", {"text": "a", "pause": pause}) for pause in (0, 2))
    failed = status("misbehave", {"how": "raise"})
    since = {"datetime": f"{quick['created']}/.."}

    def found(**query):
        jobs = conforming(server.get("/jobs", params=since | query), "jobList")["jobs"]
        return [job["jobID"] for job in jobs]

    quick_id, slow_id, failed_id = (job["jobID"] for job in (quick, slow, failed))
    assert found(type="process") == [failed_id, slow_id, quick_id]
    assert found(processID="echo") == [slow_id, quick_id]
    assert found(status=["failed", "dismissed"]) == found(status="failed,running") == [failed_id]
    assert found(minDuration=2) == found(datetime=slow["created"]) == [slow_id]
    assert found(maxDuration=1.9, processID="echo") == [quick_id]
    assert found(datetime="../2001-01-01T00:00:00+01:00") == []
    first = server.get("/jobs", params=since | {"limit": 2}).json()
    status("echo", {"text": "a new job shifts no page"})
    (onward,) = (link["href"] for link in first["links"] if link["rel"] == "next")
    assert [job["jobID"] for job in server.get(onward).json()["jobs"]] == [quick_id]
    for query in ("status=done", "datetime=soon", "limit=0", "minDuration=nan"):
        assert server.get(f"/jobs?{query}").status_code == 400


def test_subscribers_hear_of_progress_success_and_failure(server, remote, gates):
    names = "inProgressUri", "successUri", "failedUri"
    subscriber = {name: f"{remote.url}/{name}" for name in names}

    def heard(name):
        return json.loads(eventually(lambda: dict(remote.posts).get(f"/{name}")))

    job = server.submit("misbehave", gates[0].inputs, subscriber=subscriber)
    assert (heard("inProgressUri")["status"], heard("inProgressUri")["jobID"]) == (
        "running",
        job[-36:],
    )
    gates[0].open()
    assert heard("successUri") == {"cells": 1}
    server.submit("misbehave", {"how": "raise"}, subscriber=subscriber)
    assert heard("failedUri")["status"] == 500


def test_a_callback_is_tried_again_and_never_changes_its_job(server, remote):
    remote.refusals = 2
    job = server.submit("echo", {"text": "a"}, subscriber={"successUri": remote.url})
    before = server.wait(job)
    eventually(lambda: len(remote.posts) == 3)
    assert server.get(job).json() == before
    assert before["status"] == "successful"


def test_an_async_job_reports_real_progress_and_then_its_results(server, tmp_path):
    go = tmp_path / "go"
    accepted = server.execute("misbehave", {"how": str(go)}, {"Prefer": "wait=1, respond-async"})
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
    ("path", "kind"),
    [
        ("/processes/absent", "no-such-process"),
        ("/jobs/absent", "no-such-job"),
        ("/jobs/absent/results", "no-such-job"),
    ],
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
    newest = "/jobs?limit=1&processID=lowland&status=accepted,running,successful,failed"
    before = server.get(newest).json()
    response = server.execute("lowland", {"hand": hand} | change, ASYNC)
    assert response.status_code == 400
    assert response.json()["detail"].startswith(detail)
    assert response.json()["input"] == detail.partition(":")[0]
    assert server.get(newest).json() == before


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
