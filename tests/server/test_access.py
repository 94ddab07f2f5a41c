"""Who may reach the server, and whose jobs they see."""

import httpx
import numpy as np
import pytest

from overbank.api import InputError
from overbank.server import config
from tests.server.harness import Server, bearer
from tests.support import ROOT, overbank, write_tif

TOKENS = {name: f"the-secret-token-of-{name}" for name in ("ana", "ben", "cy")}
BEN, CY = bearer(TOKENS["ben"]), bearer(TOKENS["cy"])


@pytest.fixture(scope="module")
def ana(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokens")
    with Server(
        folder, TOKENS["ana"], tokens=TOKENS, workers=1, max_requests_per_minute=2000
    ) as server:
        yield server


@pytest.fixture
def work(ana, tmp_path):
    """Ana's upload, and a job of hers that used it."""
    upload = ana.upload(write_tif(tmp_path / f"{tmp_path.name}.tif", np.float32([[1, 9]])))
    return upload, ana.execute("lowland", {"hand": upload}).links["monitor"]["url"]


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_other_sites_are_refused(server, header):
    assert server.get("/jobs", headers=header).status_code == 403


def test_by_default_it_listens_on_loopback_alone(server):
    family = server.process, *server.process.children(recursive=True)
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert (
        config.load(None).url
        == config.load(ROOT / "server_config.yml").url
        == "http://127.0.0.1:5000"
    )


@pytest.mark.slow
def test_without_a_token_there_are_only_descriptions(ana):
    for headers in ({"Authorization": ""}, bearer("the-secret-token-of-nobody")):
        for path in ("/", "/processes/echo", "/openapi", "/health", "/ready"):
            assert ana.get(path, headers=headers).status_code == 200
        refused = [ana.get(path, headers=headers) for path in ("/jobs", "/metrics", "/collections")]
        refused += [
            ana.execute("echo", {"text": "a"}, headers),
            ana.post("/uploads", headers=headers),
        ]
        assert {(each.status_code, each.headers["www-authenticate"]) for each in refused} == {
            (401, "Bearer")
        }


@pytest.mark.slow
def test_a_browser_holds_its_token_as_a_cookie(ana):
    with httpx.Client(base_url=ana.url, trust_env=False) as browser:
        cookie = browser.post("/session", headers=BEN).headers["set-cookie"]
        assert ("HttpOnly" in cookie, "SameSite=lax" in cookie) == (True, True)
        assert browser.get("/jobs").status_code == 200
        browser.delete("/session")
        assert browser.get("/jobs").status_code == 401


def paths_to(job):
    ends = "", "/results", "/results/mask", "/results/1.mask", "/provenance", "/bundle"
    collection = f"/collections/{job[-36:]}.mask"
    views = "", "/coverage", "/map", "/tiles/0/0/0.png", "/legend"
    return [job + end for end in ends] + [collection + view for view in views]


@pytest.mark.slow
def test_work_is_its_owners_alone(ana, work):
    upload, job = work
    for path in (*paths_to(job), upload["href"], f"{job}/readers"):
        assert (ana.get(path).status_code, ana.get(path, headers=BEN).status_code) == (200, 404), (
            path
        )
    assert ana.delete(job, headers=BEN).status_code == 404
    for listing in ("/jobs", "/collections"):
        assert job[-36:] in ana.get(listing).text
        assert job[-36:] not in ana.get(listing, headers=BEN).text
    for link in (upload, {"href": f"{job}/results/mask"}):
        assert ana.execute("lowland", {"hand": link}, BEN).status_code == 400


@pytest.mark.slow
def test_the_cache_tells_nobody_what_another_has_run(ana, work, tmp_path):
    own = ana.upload(tmp_path / f"{tmp_path.name}.tif", headers=BEN)
    assert own != work[0]
    job = ana.execute("lowland", {"hand": own}, BEN).links["monitor"]["url"]
    assert [step["reused"] for step in ana.get(job, headers=BEN).json()["steps"]] == [False]


@pytest.mark.slow
def test_sharing_lets_another_read_and_no_more(ana, work):
    upload, job = work
    for url in (job, upload["href"]):
        assert ana.put(f"{url}/readers", json={"readers": ["ben"]}).json() == {"readers": ["ben"]}
        assert ana.delete(url, headers=BEN).status_code == 403
        assert ana.put(f"{url}/readers", json={"readers": ["*"]}, headers=BEN).status_code == 403
        assert ana.get(url, headers=CY).status_code == 404
    assert {
        ana.get(path, headers=BEN).status_code for path in (*paths_to(job), upload["href"])
    } == {200}
    counted = ana.execute("count-lowland", {"hand": {"href": f"{job}/results/mask"}}, BEN)
    assert counted.json() == {"cells": 2}
    assert ana.put(f"{job}/readers", json={"readers": ["bne"]}).status_code == 400
    ana.put(f"{job}/readers", json={"readers": []})
    assert ana.get(job, headers=BEN).status_code == 404


@pytest.mark.slow
def test_the_rate_is_limited_for_each_user(ana):
    eager = next(each for _ in range(5000) if (each := ana.get("/", headers=CY)).status_code != 200)
    assert (eager.status_code, 0 < int(eager.headers["retry-after"]) <= 61) == (429, True)
    assert ana.get("/").status_code == 200


@pytest.mark.slow
def test_the_log_names_jobs_and_never_tokens(ana):
    job = ana.execute("misbehave", {"how": "raise"}).links["monitor"]["url"]
    log = ana.log.read_text()
    assert f"ERROR job={job[-36:]}" in log
    assert f"INFO job={job[-36:]}" in log
    assert "secret-token" not in log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("server: {bind: {host: 0.0.0.0}}", "overbank.tokens"),
        (
            "server: {bind: {host: 0.0.0.0}}\noverbank: {tokens: {a: secret-of-twenty-letters}}",
            "server.url",
        ),
        ("overbank: {tokens: {a: secret}}", "at least 20"),
        (
            "overbank: {tokens: {a: secret-of-twenty-letters, b: secret-of-twenty-letters}}",
            "same token",
        ),
        ("overbank: {tokens: {a: 'secret-of-twenty-letters}}", "line 1"),
        ("overbank: {tokens: {a: '${A_NAME_OF_TWENTY_LETTERS}'}}", "without quotes"),
        ("overbank: {wokers: 2}", "overbank.wokers"),
        ("overbank: {workers: 2}\noverbank: {keep_days: 1}", "overbank twice"),
        ("logging: {level: loud}", "logging.level"),
    ],
)
def test_a_bad_configuration_is_refused(tmp_path, text, cause):
    (tmp_path / "config.yml").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        config.load(tmp_path / "config.yml")
    assert "secret" not in str(refusal.value)


@pytest.mark.slow
def test_the_command_will_not_listen_elsewhere_without_tokens(tmp_path):
    (tmp_path / "config.yml").write_text("server: {bind: {host: 0.0.0.0}}")
    result = overbank("serve", "--config", tmp_path / "config.yml", "--port", 0, timeout=60)
    assert (result.returncode, "overbank.tokens" in result.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("site", "use", "status"),
    [
        ("same-site", "image", 401),
        ("same-site", "iframe", 401),
        ("cross-site", "image", 401),
        ("same-origin", "image", 200),
        ("cross-site", "document", 200),
    ],
)
def test_another_site_may_link_to_a_tile_but_not_show_it(ana, work, site, use, status):
    tile = work[1].replace("/jobs/", "/collections/") + ".mask/tiles/0/0/0.png"
    headers = {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": use}
    cookie = {"Cookie": f"overbank_token={TOKENS['ana']}", "Authorization": ""}
    answer = ana.get(tile, headers=headers | cookie)
    assert answer.status_code == status
    assert answer.headers["cross-origin-resource-policy"] == "same-origin"
    assert ana.get(tile, headers=headers).status_code == 200


@pytest.mark.slow
def test_signing_in_works_however_the_servers_url_is_written(tmp_path):
    server = {"url": "HTTPS://Flood.example.org:443/"}
    with Server(tmp_path, TOKENS["ana"], tokens=TOKENS, workers=1, server=server) as ana:
        headers = {"Host": "flood.example.org", "Origin": "https://flood.example.org"}
        answer = ana.post("/session", headers=headers)
    assert (answer.status_code, "Secure" in answer.headers["set-cookie"]) == (204, True)
