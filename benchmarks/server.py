"""Status polls and synchronous echo, beside stock pygeoapi; and a click on a map, under load."""

import json
import os
import sqlite3
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from benchmarks.timing import print_table
from overbank.server.config import PYGEOAPI_DEFAULTS
from tests.server.harness import Server, answers, free_port, launch, stop
from tests.support import eventually

CLIENTS, SECONDS, ROUNDS = 4, 2, 3

type Ask = Callable[[HTTPConnection], object]


def run(_: Path) -> None:
    with TemporaryDirectory() as name, _stock(folder := Path(name)) as stock_port:
        rows = []
        with Server(folder, max_requests_per_minute=10**7) as ours:
            for stored in (2_000, 20_000):
                rates: dict[str, list[float]] = {}
                for _ in range(ROUNDS):
                    for title, rate in _round(ours, stock_port, folder, stored):
                        rates.setdefault(title, []).append(rate)
                rows.append(_row(stored, {title: median(each) for title, each in rates.items()}))
            print_table(f"Polls from one client, and echoes from {CLIENTS}, each second", rows)
            print_table("The landing page, in ms", _landing(ours))
            ours.log.write_text("")
    with TemporaryDirectory() as name, Server(Path(name)) as ours:
        print_table("From a click to its reasons, with every worker busy, in ms", clicks(ours))
        ours.log.write_text("")


def _round(ours: Server, stock_port: int, folder: Path, stored: int) -> Iterator[tuple[str, float]]:
    contenders = {
        "ours": (ours.port, _echo({"text": "a"}), _fill_ours),
        "stock": (stock_port, _echo({"echoInput": "a", "pause": 0}), _fill_stock),
    }
    for name, (port, echo, fill) in contenders.items():
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            echo(connection)
        job = fill(folder, stored)
        yield f"{name} polls", _rate(port, _get(f"/jobs/{job}?f=json"), 1)
        yield f"{name} echoes", _rate(port, echo, CLIENTS)


def _row(stored: int, rates: dict[str, float]) -> dict[str, str]:
    row = {"Stored jobs": f"{stored:,}"}
    for work in ("polls", "echoes"):
        ours, stock = rates[f"ours {work}"], rates[f"stock {work}"]
        row |= {work.capitalize(): f"{ours:,.0f}", f"Stock {work}": f"{stock:,.1f}"}
        row[f"Ratio of {work}"] = f"{ours / stock:.1f}x"
    return row


def _landing(ours: Server) -> Iterator[dict[str, str]]:
    def times(state: str) -> dict[str, str]:
        with closing(HTTPConnection("127.0.0.1", ours.port)) as connection:
            laps = []
            for _ in range(200):
                start = time.perf_counter()
                _get("/")(connection)
                laps.append(1000 * (time.perf_counter() - start))
                time.sleep(0.01)
        return {
            "Workers": state,
            "Median": f"{median(laps):.1f}",
            "Slowest of 200": f"{max(laps):.1f}",
        }

    yield times("idle")
    jobs = [ours.submit("demo", {"seed": seed}) for seed in range(6)]
    for job in jobs[:2]:
        ours.wait(job, lambda status: status["progress"] > 5)
    yield times("all running studies, with four more waiting")


def clicks(ours: Server) -> list[dict[str, str]]:
    """Each click is the page's two requests, and is checked against the map's own value."""
    first, second = (ours.wait(ours.submit("demo", {"seed": seed}))["jobID"] for seed in (0, 1))
    load = [ours.submit("demo", {"seed": seed}) for seed in range(2, 42)]
    for job in load[:2]:
        ours.wait(job, lambda status: status["progress"] > 5)
    places = np.random.default_rng(0)

    def opened(job: str) -> list[float]:
        return list(ours.get(f"/jobs/{job}/map").json()["collections"][0]["bbox"])

    def click(job: str, box: list[float]) -> float:
        longitude, latitude = places.uniform(box[:2], box[2:]).tolist()
        place, id = {"longitude": longitude, "latitude": latitude}, f"{job}.susceptibility"
        names = ("susceptibility", "classes", "applicability", "spread", "dem")
        collections = {"collections": ",".join(f"{job}.{name}" for name in names)}
        start = time.perf_counter()
        values = ours.get(f"/jobs/{job}/values", params=place | collections).json()
        reasons = ours.get(f"/jobs/{job}/probe", params=place).json()
        milliseconds = 1000 * (time.perf_counter() - start)
        assert abs(reasons["value"] - values[id]["susceptibility"]) < 1e-4
        return milliseconds

    laps = {"The server's first, as its map opens": [click(first, box := opened(first))]}
    laps["The next 50"] = [click(first, box) for _ in range(50)]
    box = opened(second)
    time.sleep(1)
    laps["The first on another map, 1 s after it opens"] = [click(second, box)]
    assert ours.get(load[-1]).json()["status"] == "accepted", "The workers ran out of work."
    return [
        {"Click": title, "Median": f"{median(each):,.0f}", "Slowest": f"{max(each):,.0f}"}
        for title, each in laps.items()
    ]


def _rate(port: int, ask: Ask, clients: int) -> float:
    def client(_: int) -> int:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for done in count():
                if time.perf_counter() > start + SECONDS:
                    return done
                ask(connection)
        return 0

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        return sum(threads.map(client, range(clients))) / (time.perf_counter() - start)


def _get(path: str) -> Ask:
    return lambda connection: _answer(connection, "GET", path, None)


def _echo(inputs: dict[str, object]) -> Ask:
    body = json.dumps({"inputs": inputs, "response": "document"}).encode()
    return lambda connection: _answer(connection, "POST", "/processes/echo/execution", body)


def _answer(connection: HTTPConnection, method: str, path: str, body: bytes | None) -> None:
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    text = response.read()
    assert response.status == 200, text


def _fill_ours(folder: Path, stored: int) -> str:
    """Copy a real job's rows until there are so many, and give one in the middle."""
    with (
        closing(sqlite3.connect(folder / "overbank-workspace/jobs.sqlite", 30)) as database,
        database,
    ):
        rows = database.execute("SELECT * FROM jobs ORDER BY created").fetchall()
        ids = [str(uuid.uuid4()) for _ in range(stored - len(rows))]
        marks = ", ".join("?" * len(rows[0]))
        database.executemany(
            f"INSERT INTO jobs VALUES ({marks})", [(id, *rows[0][1:]) for id in ids]
        )
        database.executemany(
            "INSERT INTO uses (job, folder) VALUES (?, 'results/' || ?)", zip(ids, ids, strict=True)
        )
        database.executemany(
            "INSERT INTO holdings VALUES ('results/' || ?, '', 2e9)", zip(ids, strict=True)
        )
        return str(
            database.execute("SELECT id FROM jobs LIMIT 1 OFFSET ?", [stored // 2]).fetchone()[0]
        )


def _fill_stock(folder: Path, stored: int) -> str:
    path = folder / "tinydb.json"
    first = next(iter(json.loads(path.read_text())["_default"].values()))
    jobs = {str(place): first | {"identifier": str(uuid.uuid4())} for place in range(1, stored + 1)}
    path.write_text(json.dumps({"_default": jobs}))
    return str(jobs[str(stored // 2)]["identifier"])


@contextmanager
def _stock(folder: Path) -> Iterator[int]:
    """pygeoapi's own Starlette app and echo process, under the same uvicorn as ours."""
    from pygeoapi.openapi import get_oas

    port, config = free_port(), json.loads(json.dumps(PYGEOAPI_DEFAULTS))
    url, manager = f"http://127.0.0.1:{port}", {"name": "TinyDB", "output_dir": str(folder)}
    config["server"] |= {
        "url": url,
        "manager": manager | {"connection": str(folder / "tinydb.json")},
    }
    config["logging"]["level"] = "ERROR"
    config["metadata"]["identification"]["url"] = config["metadata"]["provider"]["url"] = url
    config["resources"] = {"echo": {"type": "process", "processor": {"name": "Echo"}}}
    files = {"PYGEOAPI_CONFIG": folder / "stock.yml", "PYGEOAPI_OPENAPI": folder / "stock.json"}
    files["PYGEOAPI_CONFIG"].write_text(yaml.safe_dump(config))
    files["PYGEOAPI_OPENAPI"].write_text(json.dumps(get_oas(config), default=str))
    command = [sys.executable, "-m", "uvicorn", "pygeoapi.starlette_app:APP", "--no-access-log"]
    process = launch([*command, "--port", port], folder / "stock.log", env=os.environ | files)
    try:
        eventually(lambda: answers(url))
        yield port
    finally:
        stop(process)
