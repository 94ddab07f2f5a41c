"""The release as a peer: its own code, taken from git and run in another process."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

COMMIT = "fbb2c8b"
ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".tools" / f"overbank-{COMMIT}"


def source() -> str:
    """The PYTHONPATH under which `overbank` is the release."""
    folders = "processes", "plugins"
    if not (FOLDER / "plugins").exists():
        archive = subprocess.check_output(["git", "archive", COMMIT, *folders], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(FOLDER, filter="data")
    return os.pathsep.join(str(FOLDER / name) for name in folders)
