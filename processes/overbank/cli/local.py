"""Running a request on this machine."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from overbank.api import InputError
from overbank.api.errors import hint
from overbank.cli.folder import OutputFolder
from overbank.cli.requests import local_source
from overbank.engine import provenance
from overbank.engine.calls import run_call, run_plan
from overbank.engine.description import describe
from overbank.engine.outputs import typed
from overbank.engine.plan import FromFile, Plan
from overbank.engine.registry import installed
from overbank.engine.request import Href, Inline, Reader
from overbank.engine.runner import Result, Runner
from overbank.formats.source import FormatError, Source, parse_options, without_secrets
from overbank.formats.suffixes import with_suffix_for
from overbank.terminal import Terminal


def run_here(request: dict[str, Any], base: Path, out: Path, workspace: Path | None) -> list[Path]:
    registry = installed()
    with TemporaryDirectory() as scratch:
        files = Files(base, out, Path(scratch))
        process = Reader(registry, files.at_hand).process(request["process"])
        wanted = list(request.get("outputs") or process.outputs)
        for name in set(wanted) - set(process.outputs):
            raise InputError("outputs", f"there is no {name}{hint(name, process.outputs)}")
        # The whole request is checked before anything is downloaded.
        Reader(registry, files.at_hand).plan(process, request.get("inputs") or {})
        folder = OutputFolder(out, describe(process, registry)["outputs"], files.local)
        plan = Reader(registry, files.fetched).plan(process, request.get("inputs") or {})
        with Terminal(process.id) as terminal:
            results = _run(plan, terminal, workspace or (files.scratch if plan.calls[1:] else None))
            terminal.progress(1, "Writing the outputs")
            from overbank.engine import delivery

            outputs = typed(process, results[-1].outputs)
            outputs = {name: outputs[name] for name in wanted if name in outputs}
            records = [result.record for result in results]
            document = provenance.document(records, registry.versions, plan.request())
            return folder.fill(lambda draft: delivery.write(draft, process, outputs, document))


def _run(plan: Plan, terminal: Terminal, workspace: Path | None) -> list[Result[Any]]:
    if workspace is None:
        return [run_call(Runner(listener=terminal), plan.calls[0], {})]
    from overbank.store.results import Store
    from overbank.store.shelves import Disk

    try:
        (store := Store(Disk(workspace / "store"))).require_format()
    except OSError as error:
        raise InputError("workspace", f"cannot use {workspace}: {error.strerror}") from None
    return run_plan(plan, lambda _: Runner(store=store, listener=terminal.part(len(plan.calls))))


@dataclass
class Files:
    """Finds a request's files. Their hrefs in the provenance are relative to its own folder."""

    base: Path
    out: Path
    scratch: Path
    local: list[Path] = field(default_factory=list)
    copies: dict[Href | Inline, FromFile] = field(default_factory=dict)

    def at_hand(self, _: str, data: Href | Inline) -> FromFile | None:
        if isinstance(data, Inline) or (source := local_source(data.href, self.base)) is None:
            return None
        self.local.append(path := source.path.absolute())
        href = (
            os.path.relpath(path, self.out.resolve())
            if path.drive == self.out.resolve().drive
            else path
        )
        return FromFile(href=f"{href}{source.fragment}", path=str(path), options=source.options)

    def fetched(self, label: str, data: Href | Inline) -> FromFile:
        if found := self.at_hand(label, data) or self.copies.get(data):
            return found
        folder = Path(mkdtemp(dir=self.scratch))
        if isinstance(data, Inline):
            (path := folder / with_suffix_for("inline", data.media_type)).write_bytes(data.content)
            href, source = path.name, Source(path)
        else:
            url, _, fragment = data.href.partition("#")
            href = without_secrets(data.href)
            source = Source(_download(url, data.media_type, folder), parse_options(fragment))
        self.copies[data] = FromFile(href=href, path=str(source.path), options=source.options)
        return self.copies[data]


def _download(url: str, media_type: str, folder: Path) -> Path:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=600) as response:
            response.raise_for_status()
            kind = media_type or response.headers.get("content-type", "")
            path = folder / with_suffix_for(httpx.URL(url).path, kind)
            with path.open("wb") as file:
                file.writelines(response.iter_bytes(2**20))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FormatError(f"it could not be fetched: {str(error).splitlines()[0]}") from None
    return path
