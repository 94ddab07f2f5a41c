"""Jobs through dismissal, failure, limits and `kill -9`."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from overbank.server import config
from tests.server.harness import ASYNC, Server, has_ended, with_tiled_plugin
from tests.support import eventually, write_tif


def stored(server):
    return {path.name for path in server.folder.glob("overbank-workspace/store/results/*")}


@pytest.mark.slow
def test_dismissal_frees_the_worker_and_harms_no_other_job(server, gates):
    doomed, other, waiting = (server.submit("misbehave", gate.inputs) for gate in gates)
    running = gates[0].reached()
    gates[1].reached()
    assert server.get(waiting).json()["status"] == "accepted"
    assert server.delete(doomed).json()["status"] == "dismissed"
    eventually(lambda: has_ended(running), 5)
    gates[2].reached()
    for gate in gates:
        gate.open()
    assert [server.wait(job)["status"] for job in (doomed, other, waiting)] == [
        "dismissed",
        *["successful"] * 2,
    ]
    assert [len(gate.starts()) for gate in gates] == [1, 1, 1]


def test_short_jobs_never_wait_behind_a_long_one(server, gates):
    server.submit("misbehave", gates[0].inputs)
    gates[0].reached()
    echo = {"process": "echo", "inputs": {"text": "a"}}
    sums = [{"process": "add", "inputs": {"first": each, "second": 0}} for each in (1, 2)]
    jobs = [server.submit(echo["process"], echo["inputs"]) for _ in range(5)]
    jobs.append(server.submit("add", {"first": sums[0], "second": sums[1]}))
    eventually(lambda: all("finished" in server.get(job).json() for job in jobs), 60)
    assert not gates[0].path.exists()


def test_a_long_jobs_status_has_the_time_left(server, gates):
    job = server.submit("misbehave", gates[0].inputs)
    server.wait(job, lambda status: status["progress"] == 40)
    database = server.folder / "overbank-workspace/jobs.sqlite"
    with closing(sqlite3.connect(database, 30)) as connection, connection:
        connection.execute("UPDATE jobs SET started = started - 4000 WHERE id = ?", [job[-36:]])
    assert server.get(job).json()["secondsLeft"] == pytest.approx(6000, rel=0.05)
    gates[0].open()
    assert "secondsLeft" not in server.wait(job)


def test_dismissal_removes_the_results_that_no_other_job_has(server, hand):
    inputs = {"hand": hand, "max_height": 3.21}
    first, second = (server.execute("lowland", inputs).links["monitor"]["url"] for _ in "12")
    key = server.get(f"{first}/provenance").json()["steps"][0]["key"]
    server.delete(first)
    assert key in stored(server)
    assert server.get(f"{first}/results/mask").status_code == 404
    assert server.get(f"{second}/results/mask").status_code == 200
    server.delete(second)
    assert key not in stored(server)


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        pytest.param("die", "on the last of 2 attempts", marks=pytest.mark.slow),
        ("fill the disk", "disk is full"),
    ],
)
def test_a_failure_gives_its_cause_and_the_server_goes_on(server, how, cause):
    status = server.wait(server.submit("misbehave", {"how": how}))
    assert (status["status"], cause in status["message"]) == ("failed", True)
    assert server.execute("echo", {"text": "a"}).json() == {"text": "a"}


def test_the_operator_sees_readiness_and_metrics(server):
    server.execute("echo", {"text": "a"})
    assert server.get("/ready").json() == {"database": True, "store": True, "workers": True}
    families = text_string_to_metric_families(server.get("/metrics").text)
    found = {
        (each.name, *each.labels.values()): each.value
        for family in families
        for each in family.samples
    }
    assert found["overbank_workers",] == 2
    assert found["overbank_jobs", "successful"] >= 1
    assert found["overbank_requests_total", "/processes/{process}/execution", "200"] >= 1


@pytest.mark.slow
def test_a_job_outlives_its_process_and_its_server(tmp_path, gates, remote):
    with Server(tmp_path, workers=1, max_attempts=5, private_hosts=["localhost"]) as server:
        job = server.submit("misbehave", gates[0].inputs, subscriber={"successUri": remote.url})
        queued = server.submit("echo", {"text": "a"})
        gates[0].reached().kill()
        gates[0].reached(2)
        family = server.process.children(recursive=True)
        server.kill()
        eventually(lambda: all(map(has_ended, family)))
        server.start()
        gates[0].reached(3)
        assert server.get(f"{job}/results").status_code == 404
        gates[0].open()
        assert [server.wait(each)["status"] for each in (job, queued)] == ["successful"] * 2
        eventually(lambda: remote.posts)


@pytest.mark.slow
def test_a_killed_job_resumes_from_its_finished_steps_and_leaves_no_scratch(tmp_path, gates):
    first, second, tiles = gates
    first.open()
    with Server(with_tiled_plugin(tmp_path), max_attempts=5) as server:
        job = server.submit("two-stages", {"first": str(first.path), "second": str(second.path)})
        tiled = server.submit("smooth", {"gate": str(tiles.path)})
        second.reached().kill()
        second.reached(2)
        tiles.reached()
        (array,) = tmp_path.glob("overbank-workspace/store/scratch/**/zarr.json")
        server.process.terminate()
        server.process.wait()
        assert not array.exists()
        started = len(tiles.starts())
        server.start()
        second.reached(3)
        tiles.reached(started + 1)
        (array,) = tmp_path.glob("overbank-workspace/store/scratch/**/zarr.json")
        server.kill()
        server.start()
        eventually(lambda: not array.exists())
        for gate in gates:
            gate.open()
        assert [step["reused"] for step in server.wait(job)["steps"]] == [False, True]
        assert server.wait(tiled)["status"] == "successful"
        assert len(first.starts()) == 1


@pytest.mark.slow
def test_memory_time_and_the_queue_have_limits(tmp_path, gates):
    limits = {"max_memory_mb": 900, "max_job_minutes": 0.1, "max_queued": 2}
    with Server(tmp_path, workers=1, **limits) as server:
        slow = server.submit("misbehave", gates[0].inputs)
        greedy = server.submit("misbehave", {"how": "fill the memory"})
        refused = server.execute("echo", {"text": "a"}, ASYNC)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        running = gates[0].reached()
        assert "time limit of 0.1 minutes" in server.wait(slow)["message"]
        eventually(lambda: has_ended(running), 5)
        assert "out of memory: it needs over 900 MB" in server.wait(greedy)["message"]
        assert server.execute("echo", {"text": "a"}).json() == {"text": "a"}


@pytest.mark.parametrize(
    ("settings", "budget", "limit"),
    [
        ("workers: 4", 3600, 14400),
        ("workers: 100", 2048, 14400),
        ("workers: 4, max_memory_mb: 900", 900, 900),
    ],
)
def test_each_job_has_a_share_of_the_memory(tmp_path, monkeypatch, settings, budget, limit):
    monkeypatch.setattr(config, "MEMORY_LIMIT", 16_000 * 2**20)
    (path := tmp_path / "config.yml").write_text(f"overbank: {{{settings}}}")
    deployment = config.load(path).deployment
    assert (deployment.memory_budget_mb, deployment.memory_limit_mb) == (budget, limit)


@pytest.mark.slow
def test_results_expire_by_policy_but_not_while_a_job_needs_them(tmp_path, gates):
    with Server(tmp_path, keep_days=3 / 86400) as server:
        hand = server.upload(write_tif(tmp_path / "hand.tif", np.float32([[1, 9]])))
        made = server.execute("lowland", {"hand": hand})
        scale = {"process": "misbehave", "inputs": gates[0].inputs}
        job = server.submit("count-lowland", {"hand": made.json()["mask"], "scale": scale})
        for gone in (made.links["monitor"]["url"], hand["href"]):
            eventually(lambda gone=gone: server.get(gone).status_code == 404)
        gates[0].open()
        assert server.wait(job)["status"] == "successful"
        eventually(lambda: not stored(server))
