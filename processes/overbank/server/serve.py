"""`overbank serve`."""

import socket
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from overbank.api import InputError
from overbank.engine.registry import installed
from overbank.server.app import create_app
from overbank.server.config import load


def serve(config: Path | None, port: int | None, workspace: Path | None) -> None:
    loaded = load(config, port, workspace)
    bind, folder = loaded.server.bind, loaded.settings.workspace
    try:
        listener = socket.create_server((bind.host, bind.port), backlog=2048)
    except OSError as error:
        raise InputError("port", f"cannot listen on {bind.port}: {error.strerror}") from None
    bind.port = listener.getsockname()[1]
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    # A second server would take this one's running jobs for leftovers, and fail them.
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "server.lock", blocking=False).acquire()
    except Timeout:
        raise InputError("workspace", f"another server is using {folder}") from None
    except OSError as error:
        raise InputError("workspace", f"cannot use {folder}: {error.strerror}") from None
    with lock:
        app = create_app(loaded, installed())
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        uvicorn.Server(settings).run(sockets=[listener])
