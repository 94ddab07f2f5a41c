"""Writes the fixture of a release: a server's workspace, from simulated land and floods.

Run it with that release's code: `python -m tests.release.write tests/release/VERSION.zip`.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_LZMA, ZipFile

from tests.server.harness import Server
from tests.support import valleys, write_tif


def run_jobs(server, folder):
    """A study, a chain and a failure. Gives each one's id, and the files that a client was sent."""
    dem, floods = (
        server.upload(write_tif(folder / name, values, cell=100))
        for name, values in zip(("dem.tif", "floods.tif"), valleys(50, 60), strict=True)
    )
    factors = {"process": "factors", "inputs": {"dem": dem, "names": ["slope", "hand", "aspect"]}}
    samples = {"process": "sample", "inputs": {"factors": factors, "floods": floods}}
    training = {"samples": samples, "folds": 0, "parameters": {"value": {"n_estimators": 8}}}
    study = {"draws": 0, "folds": 2, "ratio": 3}
    requests = {
        "study": {"dem": dem, "floods": floods, "simulated": True, "max_floods": 60} | study,
        "predict": {"model": {"process": "train", "inputs": training}, "factors": factors},
        "sample": {"factors": factors, "floods": dem},
    }
    jobs = {id: server.wait(server.submit(id, inputs))["id"] for id, inputs in requests.items()}
    sent = {
        "prediction.tif": f"{jobs['predict']}/results/prediction",
        "model.json": f"{jobs['predict']}/results/3.model",
        "study-model.json": f"{jobs['study']}/results/model",
        "study-susceptibility.tif": f"{jobs['study']}/results/susceptibility",
        "study-classes.tif": f"{jobs['study']}/results/classes",
    }
    files = {
        name: server.get(f"/jobs/{path}").raise_for_status().content for name, path in sent.items()
    }
    return files | {"jobs.json": json.dumps(jobs).encode()}


def main(target):
    with TemporaryDirectory() as name, ZipFile(target, "w", ZIP_LZMA) as archive:
        with Server(folder := Path(name), workers=1) as server:
            files = run_jobs(server, folder)
        for path in filter(Path.is_file, (folder / "overbank-workspace").rglob("*")):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
        for file, content in sorted(files.items()):
            assert name.encode() not in content
            archive.writestr(file, content)


if __name__ == "__main__":
    main(sys.argv[1])
