import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.support import COMMAND, ROOT, install_plugin


class Server(httpx.Client):
    @property
    def url(self):
        return str(self.base_url).rstrip("/")

    def upload(self, path):
        return self.post("/uploads", params={"name": path.name}, content=path.read_bytes()).json()

    def execute(self, id, inputs, headers=None, **body):
        body = {"inputs": inputs, "response": "document"} | body
        return self.post(f"/processes/{id}/execution", json=body, headers=headers)

    def submit(self, id, inputs):
        return self.execute(id, inputs, {"Prefer": "respond-async"}).headers["location"]

    def wait(self, job, until=lambda status: "finished" in status):
        deadline = time.monotonic() + 120
        while not until(status := self.get(job).json()):
            assert time.monotonic() < deadline, status
            time.sleep(0.05)
        return status


@contextmanager
def running(*arguments, **options):
    command = [COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as child:
        # The log follows the address on the same pipe, and a full pipe would stop the server.
        log = threading.Thread(target=shutil.copyfileobj, args=(child.stdout, sys.stderr))
        try:
            url = child.stdout.readline().split()[-1]
            log.start()
            with Server(base_url=url, timeout=120, trust_env=False) as server:
                server.pid = child.pid
                yield server
        finally:
            child.terminate()
        log.join(30)


@pytest.fixture(scope="session")
def start():
    return running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server on loopback, with a third party's plugin and one shared folder."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "open").mkdir()
    config = folder / "config.yml"
    config.write_text(
        "overbank: {workers: 2, folders: [open], private_hosts: [localhost], max_file_mb: 2}"
    )
    plugin = install_plugin(folder, "example", (ROOT / "tests/example_plugin.py").read_text())
    with running("--config", config, env=plugin) as server:
        server.folder = folder
        yield server
