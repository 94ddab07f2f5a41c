"""Running a request on a server."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from overbank.cli.requests import local_source
from overbank.client import Client
from overbank.engine.inputs import blaming_input
from overbank.engine.output_folder import OutputFolder
from overbank.terminal import Terminal


def run_on_server(request: dict[str, Any], base: Path, out: Path, url: str) -> list[Path]:
    process = str(request["process"]).rpartition("/")[2]
    uploaded: dict[Any, tuple[Path, dict[str, str]]] = {}

    def uploading(name: str, given: Any) -> Any:
        """Return the input with each local file uploaded and replaced by a link."""
        if isinstance(given, list):
            return [uploading(name, each) for each in given]
        if not isinstance(given, dict):
            return given
        with blaming_input(name):
            source = isinstance(href := given.get("href"), str) and local_source(href, base)
            if source and href not in uploaded:
                uploaded[href] = source.path, client.upload(f"{source.path}{source.fragment}")
        if source:
            return uploaded[href][1]
        return {
            key: uploading(name if key == "value" else key, each) for key, each in given.items()
        }

    def unpack(draft: Path) -> None:
        client.download(f"/jobs/{job.id}/bundle", bundle := draft / ".bundle")
        with ZipFile(bundle) as archive:
            archive.extractall(draft)
        bundle.unlink()

    with Client(url) as client, Terminal(process) as terminal:
        terminal.progress(0, "Uploading")
        inputs = uploading("inputs", request.get("inputs") or {})
        sources = [path for path, _ in uploaded.values()]
        wanted = request.get("outputs") or ()
        folder = OutputFolder(out, client.describe(process), wanted, sources, terminal.note)
        job = client.execute(request | {"inputs": inputs})
        with job.dismissed_if_interrupted():
            job.wait(terminal)
        terminal.progress(1, "Downloading")
        return folder.fill(unpack)
