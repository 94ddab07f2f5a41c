"""What a client can and cannot make the server read. Every server here is the test's own."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import psutil
import pytest

from tests.support import ROOT, overbank, write_tif


@pytest.fixture
def remote(tmp_path):
    """A file server on loopback, which notes what it is asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            asked.append(self.path)
            if self.path != "/moved.tif":
                return super().send_head()
            self.send_response(302)
            self.send_header("Location", f"http://127.0.0.1:{self.server.server_port}/hand.tif")
            return self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as files:
        threading.Thread(target=files.serve_forever).start()
        yield files.server_port, asked
        files.shutdown()


def count(server, href):
    return server.execute("count-lowland", {"hand": {"href": href}}).json()


def test_a_remote_input_is_fetched_anew_each_time(server, remote, tmp_path):
    for values, cells in (([[1, 9]], 1), ([[1, 2]], 2)):
        write_tif(tmp_path / "hand.tif", np.float32(values))
        assert count(server, f"http://localhost:{remote[0]}/hand.tif") == {"cells": cells}
    assert "answered 404" in count(server, f"http://localhost:{remote[0]}/absent.tif")["detail"]


def test_an_unlisted_private_host_is_not_fetched_even_by_redirect(server, remote):
    port, asked = remote
    for href in (f"http://127.0.0.1:{port}/hand.tif", f"http://localhost:{port}/moved.tif"):
        assert "private address" in count(server, href)["detail"]
    assert asked == ["/moved.tif"]


def test_local_files_are_read_only_from_the_listed_folders(server):
    inside = write_tif(server.folder / "open/hand.tif", np.float32([[1]]))
    outside = write_tif(server.folder / "hand.tif", np.float32([[1]]))
    (server.folder / "open/link.tif").symlink_to(outside)
    assert count(server, inside.as_uri()) == {"cells": 1}
    folder = inside.parent.as_uri()
    for href in (outside.as_uri(), str(outside), f"{folder}/../hand.tif", f"{folder}/link.tif"):
        assert count(server, href)["status"] == 400


def test_an_upload_stays_in_the_store_and_within_its_limit(server):
    href = server.post("/uploads", params={"name": "../../a b.tif"}, content=b"x").json()["href"]
    assert href.endswith("/a%20b.tif")
    assert server.get(href).content == b"x"
    assert server.post("/uploads?name=a.tif", content=bytes(2**21 + 1)).status_code == 413
    assert server.post("/uploads?name=a.tif", content=b"").status_code == 400


@pytest.mark.parametrize(
    "header", [{"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}]
)
def test_other_sites_are_refused(server, header):
    assert server.get("/jobs", headers=header).status_code == 403


def test_with_no_file_it_listens_on_loopback_alone_and_keeps_its_jobs(start, tmp_path, valley):
    with start(cwd=tmp_path) as server:
        hand = server.execute("hand", {"dem": server.upload(valley.dem)}).json()["hand"]
        path = hand["href"].removeprefix(server.url)
        parent = psutil.Process(server.pid)
        sockets = [
            each for one in (parent, *parent.children(True)) for each in one.net_connections()
        ]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        second = overbank("serve", "--port", 0, cwd=tmp_path)
        assert (second.returncode, "another server" in second.stderr) == (2, True)

    workspace = tmp_path / "overbank-workspace"
    with start("--config", ROOT / "server_config.yml", "--workspace", workspace) as server:
        assert server.get(path).status_code == 200


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("server: {bind: {host: 0.0.0.0}}", "no access control"),
        ("overbank: {wokers: 2}", "overbank.wokers"),
        ("logging: {level: loud}", "logging.level"),
        ("server: [", "config"),
    ],
)
def test_a_bad_configuration_is_refused(tmp_path, text, cause):
    (tmp_path / "config.yml").write_text(text)
    result = overbank("serve", "--config", tmp_path / "config.yml", "--port", 0, timeout=60)
    assert (result.returncode, cause in result.stderr) == (2, True)
