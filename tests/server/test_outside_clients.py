"""Clients that we did not write. OWSLib's chain is among the tests of chaining."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.server.harness import Server
from tests.support import COMMAND, eventually


def test_cuiman_sees_a_job_through_its_whole_life(server, gates):
    from cuiman import Client
    from gavicore.models import ProcessRequest

    client = Client(api_url=server.url, auth={"auth_type": "none"})
    assert client.get_capabilities().title == "Overbank"
    assert any(each.endswith("/dismiss") for each in client.get_conformance().conformsTo)
    for process in client.get_processes().processes:
        assert client.get_process(process.id).outputs

    def start(id, **inputs):
        request = ProcessRequest(inputs=inputs, response="document")
        return client.execute_process(id, request, headers={"Prefer": "respond-async"}).jobID

    job = start("echo", text="a", numbers=[1.5])
    eventually(lambda: client.get_job(job).status.value == "successful")
    assert client.get_job_results(job).root == {"text": "a", "numbers": [1.5]}
    assert job in [each.jobID for each in client.get_jobs().jobs]
    assert client.dismiss_job(start("misbehave", **gates[0].inputs)).status.value == "dismissed"


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(tmp_path):
    """Real ids take it past the 404s. No name that it invents is looked up, let alone reached."""
    (tmp_path / "sitecustomize.py").write_text(
        "import socket\n"
        "real = socket.getaddrinfo\n"
        "def only_loopback(host, *rest, **options):\n"
        "    if host != '127.0.0.1':\n"
        "        raise socket.gaierror('not in this test')\n"
        "    return real(host, *rest, **options)\n"
        "socket.getaddrinfo = only_loopback\n"
    )
    with Server(tmp_path, workers=1, max_job_minutes=1) as server:
        job = server.wait(server.submit("demo", {}))["jobID"]
        known = {"jobID": job, "collectionID": f"{job}.classes", "processID": "echo"}
        lines = "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
        (tmp_path / "real.toml").write_text(f"[parameters]\n{lines}")
        (tmp_path / "invented.toml").touch()
        for settings, choice in (
            ("real.toml", ["--include-method=GET"]),
            ("invented.toml", ["--exclude-path-regex=misbehave"]),
        ):
            command = [
                Path(COMMAND).with_name("st"),
                "--config-file",
                settings,
                "run",
                f"{server.url}/openapi",
            ]
            command += ["--checks=not_a_server_error", "--seed=1", "--max-examples=15", *choice]
            command += ["--phases=examples,fuzzing", "--header=Prefer: respond-async"]
            command += ["--suppress-health-check=all", "--generation-database=none", "--no-shrink"]
            result = subprocess.run(
                command, cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert result.returncode == 0, result.stdout
            assert int(re.search(r"(\d+) generated", result.stdout)[1]) > 150
