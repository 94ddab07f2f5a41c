"""Preferences, conditions, ranges and other sites' pages, as their standards have them."""

import pytest

from overbank.api import InputError
from overbank.server import config
from tests.server.harness import Server, bearer

TOKEN, SITE = "the-secret-token-of-ana", "https://maps.example.org"


@pytest.mark.parametrize("prefer", ["respond-async, wait=60", 'WAIT = "60"; x, wait=0'])
def test_a_job_that_ends_within_the_wait_is_answered_at_once(server, prefer):
    answer = server.execute("echo", {"text": "a"}, {"Prefer": prefer})
    assert (answer.json(), answer.headers["preference-applied"]) == ({"text": "a"}, "wait=60")


def test_every_stored_file_honours_conditions_and_ignores_an_unknown_range(server, hand):
    result = server.execute("lowland", {"hand": hand}).json()["mask"]["href"]
    coverage = result.replace("/jobs/", "/collections/").replace("/results/", ".") + "/coverage"
    for url in (result, coverage, hand["href"]):
        whole = server.get(url)
        tag = whole.headers["etag"]
        for headers, status, content in (
            ({"If-None-Match": f'"other", W/{tag}'}, 304, b""),
            ({"If-None-Match": "*", "Range": "bytes=0-1"}, 304, b""),
            ({"If-None-Match": '"other"'}, 200, whole.content),
            ({"If-Match": '"other"'}, 412, b""),
            ({"If-Match": tag, "Range": "bytes=0-1"}, 206, whole.content[:2]),
            ({"Range": "cells=0-1"}, 200, whole.content),
        ):
            answer = server.get(url, headers=headers)
            assert (answer.status_code, answer.content) == (status, content), headers


def preflight(server, origin):
    asked = {"Method": "POST", "Headers": "authorization,content-type,prefer"}
    headers = {f"Access-Control-Request-{name}": value for name, value in asked.items()}
    return server.options("/processes/echo/execution", headers=headers | {"Origin": origin})


def test_cors_is_off_by_default(server):
    for answer in (preflight(server, SITE), server.get("/processes", headers={"Origin": SITE})):
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers


@pytest.mark.slow
def test_only_a_listed_origin_may_use_the_api_and_only_with_a_token(tmp_path):
    settings = {"server": {"cors": [f"{SITE.upper()}:443/"]}, "tokens": {"ana": TOKEN}}
    with Server(tmp_path, workers=1, **settings) as server:
        allowed = preflight(server, SITE)
        assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, SITE)
        assert "access-control-allow-origin" not in preflight(server, f"{SITE}.example").headers
        for origin, proof, status in (
            (SITE, bearer(TOKEN), 200),
            (SITE, {"Cookie": f"overbank_token={TOKEN}"}, 401),
            (f"{SITE}.example", bearer(TOKEN), 403),
        ):
            answer = server.execute("echo", {"text": "a"}, proof | {"Origin": origin})
            assert answer.status_code == status
            assert ("access-control-allow-origin" in answer.headers) == (origin == SITE)
            assert "access-control-allow-credentials" not in answer.headers


@pytest.mark.parametrize(
    ("cors", "words"), [("true", "any web site"), (f"[{SITE}/map]", "with no path")]
)
def test_a_careless_cors_setting_is_refused(tmp_path, cors, words):
    (path := tmp_path / "config.yml").write_text(f"server: {{cors: {cors}}}")
    with pytest.raises(InputError, match=words):
        config.load(path)


def test_pygeoapis_true_is_every_origin_where_there_are_tokens(tmp_path):
    text = f"{{server: {{cors: true}}, overbank: {{tokens: {{ana: {TOKEN}}}}}}}"
    (path := tmp_path / "config.yml").write_text(text)
    assert config.load(path).server.cors == ["*"]
