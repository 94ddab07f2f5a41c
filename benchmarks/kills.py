"""A thousand mixed jobs from sixteen clients, undisturbed and then under `kill -9`."""

import hashlib
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.timing import print_table
from tests.server.harness import Server
from tests.support import eventually, valleys, write_tif

JOBS, CLIENTS, KILLS = 1000, 16, 20
EVERY_STATUS = "accepted,running,successful,failed,dismissed"


def run(_: Path) -> None:
    calm, _ = _trial(0)
    stormy, row = _trial(KILLS)
    row["Results equal to the undisturbed run's"] = sum(
        first == second and first[0] == "successful"
        for first, second in zip(calm, stormy, strict=True)
    )
    print_table("Jobs under kill -9, with the default settings", [row])


def _requests(dem: Any, floods: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """On simulated valleys. Nearly every one has a step that no other has."""
    factors = {"process": "factors", "inputs": {"dem": dem, "names": ["slope", "hand", "twi"]}}
    for number in range(JOBS):
        hand = {"dem": dem, "stream_area": 0.2 + number / 2000}
        samples = {
            "process": "sample",
            "inputs": {"factors": factors, "floods": floods, "seed": number},
        }
        model = {
            "process": "train",
            "inputs": {"samples": samples, "learner": "logistic", "folds": 0},
        }
        yield [
            ("echo", {"text": f"job {number}", "pause": 0.05}),
            ("hand", hand),
            ("classify", {"raster": {"process": "hand", "inputs": hand}}),
            ("echo", {"text": "numbers", "numbers": [number]}),
            ("predict", {"model": model, "factors": factors}),
        ][number % 5]


def _trial(kills: int) -> tuple[list[tuple[str, ...]], dict[str, object]]:
    with TemporaryDirectory() as name, Server(folder := Path(name)) as server:
        layers = zip(("dem.tif", "floods.tif"), valleys(), strict=True)
        files = [server.upload(write_tif(folder / name, each, cell=100)) for name, each in layers]
        start, victims = time.monotonic(), Counter[str]()
        with ThreadPoolExecutor(CLIENTS) as clients:
            jobs = [clients.submit(_see_through, server, *each) for each in _requests(*files)]
            for kill in range(kills):
                due = (kill + 1) * JOBS // (kills + 2)
                eventually(lambda due=due: sum(job.done() for job in jobs) >= due, 600)
                victims[_kill(server, kill)] += 1
            outcomes = [job.result() for job in jobs]
        # A client whose answer was cut off asks again, so there may be more jobs than requests.
        eventually(lambda: not server.get("/jobs?status=accepted,running").json()["jobs"])
        listed = server.get(f"/jobs?limit=10000&status={EVERY_STATUS}").json()["jobs"]
        statuses, log = Counter(job["status"] for job in listed), server.log.read_text()
        server.log.write_text("")
    for job in listed:
        if job["status"] == "failed":
            print(f"{job['processID']} failed: {job['message']}")
    return outcomes, {
        "Kills": ", ".join(f"{count} {victim}" for victim, count in victims.items()),
        "Jobs accepted": len(listed),
        "Successful": statuses["successful"],
        "Failed": statuses["failed"],
        "Lost": sum(outcome[0] == "lost" for outcome in outcomes),
        "Stuck": statuses["accepted"] + statuses["running"],
        "Attempts after the first": log.count("Attempt ") - log.count("Attempt 1 "),
        "Seconds": round(time.monotonic() - start),
    }


def _kill(server: Server, turn: int) -> str:
    if turn % 2 == 0:
        server.kill()
        server.start()
        return "of the server"
    random.Random(turn).choice(eventually(server.job_processes)).kill()
    return "of a job's process"


def _see_through(server: Server, process: str, inputs: dict[str, Any]) -> tuple[str, ...]:
    """A job's status, and a hash of each of its outputs."""
    job = _persistently(lambda: server.submit(process, inputs))
    while "finished" not in (status := _persistently(lambda: server.get(job).json())):
        if status.get("status") == 404:
            return ("lost",)
        time.sleep(0.25)
    hashes = []
    for name in _persistently(lambda: server.get(f"{job}/results").json()):
        content = _persistently(lambda name=name: server.get(f"{job}/results/{name}").content)
        hashes.append(hashlib.sha256(content).hexdigest())
    return status["status"], *hashes


def _persistently(ask: Callable[[], Any]) -> Any:
    def attempt() -> list[Any]:
        with suppress(httpx.TransportError):
            return [ask()]
        time.sleep(0.5)
        return []

    return eventually(attempt, 300)[0]
