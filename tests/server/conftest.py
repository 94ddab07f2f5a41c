import numpy as np
import pytest

from tests.server.harness import Gate, Server, file_server
from tests.support import write_tif


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One that many tests share, with a folder and a host that it may read from."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "open").mkdir()
    limits = {"max_file_mb": 4, "max_body_mb": 1, "max_cells": 5_000_000, "max_attempts": 2}
    with Server(folder, folders=["open"], private_hosts=["localhost"], **limits) as server:
        yield server


@pytest.fixture
def hand(server, tmp_path):
    return server.upload(write_tif(tmp_path / "hand.tif", np.float32([[1, 9]])))


@pytest.fixture
def remote(tmp_path):
    with file_server(tmp_path) as heard:
        yield heard


@pytest.fixture
def gates(tmp_path):
    made = [Gate(tmp_path / f"gate-{number}") for number in range(3)]
    yield made
    for gate in made:
        gate.open()
