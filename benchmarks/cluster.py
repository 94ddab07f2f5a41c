"""A study that is too large for either of two Dask workers, on the pair and under `kill -9`."""

import hashlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client

from benchmarks.timing import print_table
from tests.server.harness import DaskCluster, Server
from tests.support import eventually, valleys, write_tif

SIDE = 4000
WORKER_MB, JOB_MB = 1000, 1500
OUTPUTS = ("susceptibility", "classes", "scores")
TASKS_BEFORE_THE_KILL = 10

type Row = dict[str, Any]


def run(_: Path) -> None:
    title = f"A study of {SIDE:,} x {SIDE:,} simulated cells, on workers of {WORKER_MB:,} MB"
    with TemporaryDirectory() as name:
        print_table(title, trials(Path(name), SIDE))


def trials(folder: Path, side: int, undisturbed: bool = True) -> Iterator[Row]:
    """On one machine with no limit; on the pair if `undisturbed`; and with one of them killed."""
    layers = zip(("dem", "floods"), valleys(side, side), strict=True)
    files = {name: write_tif(folder / f"{name}.tif", each, cell=100) for name, each in layers}
    with Server(_made(folder / "alone"), workers=1) as server:
        row, expected = _study(server, files, lambda: None)
    yield {"Run": "One machine, with no limit", **row, "Tasks": "", "Same bytes": ""}
    for kills in [False, True] if undisturbed else [True]:
        row, found = _on_the_pair(_made(folder / f"pair-{kills}"), files, kills)
        title = f"A job of {JOB_MB:,} MB and two workers" + (", one killed" if kills else "")
        yield {"Run": title, **row, "Same bytes": found == expected}


def _on_the_pair(folder: Path, files: dict[str, Path], kills: bool) -> tuple[Row, list[str]]:
    with (
        DaskCluster(folder, WORKER_MB) as cluster,
        Server(folder, workers=1, max_memory_mb=JOB_MB, **cluster.settings) as server,
        Client(cluster.settings["scheduler"], set_as_default=False) as client,
    ):
        client.wait_for_workers(2)
        tasks: dict[str, int] = {}

        def count() -> dict[str, int]:
            counts = client.run(
                lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count)
            )
            tasks.update(counts.values())
            return tasks

        def kill() -> None:
            eventually(lambda: min(count().values()) >= TASKS_BEFORE_THE_KILL, 600)
            cluster.workers["first"].kill()

        row, hashes = _study(server, files, kill if kills else lambda: None)
        row["Tasks"] = ", ".join(f"{name} {done}" for name, done in sorted(count().items()))
    return row, hashes


def _study(
    server: Server, files: dict[str, Path], meanwhile: Callable[[], None]
) -> tuple[Row, list[str]]:
    inputs = {name: server.upload(path) for name, path in files.items()}
    start, job = time.monotonic(), server.submit("study", inputs)
    meanwhile()
    status = eventually(lambda: "finished" in (now := server.get(job).json()) and now, 3600)
    assert status["status"] == "successful", status
    (process,) = server.job_processes()
    step = server.get(f"{job}/provenance").json()["steps"][0]
    row = {
        "Seconds": round(time.monotonic() - start),
        "Attempts": server.log.read_text().count("Attempt "),
        "Job's peak, MB": _peak_mb(process.pid),
        "Computed by": ", ".join(sorted(step["workers"])),
    }
    contents = (server.get(f"{job}/results/{name}").raise_for_status().content for name in OUTPUTS)
    return row, [hashlib.sha256(content).hexdigest() for content in contents]


def _peak_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def _made(folder: Path) -> Path:
    folder.mkdir()
    return folder
