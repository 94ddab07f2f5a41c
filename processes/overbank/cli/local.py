"""Running a request on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any

from overbank.cli.requests import local_source
from overbank.core.errors import FormatError
from overbank.core.scratch import SCRATCH, sweep, temporary_folder
from overbank.engine import provenance
from overbank.engine.calls import link_to, run_call, run_plan
from overbank.engine.description import describe
from overbank.engine.output_folder import OutputFolder
from overbank.engine.outputs import require_declared, with_data_types
from overbank.engine.plan import FromFile, Plan
from overbank.engine.registry import installed
from overbank.engine.request import Href, Inline, RequestParser
from overbank.engine.runner import Result, Runner
from overbank.formats.source import Source, parse_options, without_secrets
from overbank.formats.suffixes import with_suffix_for
from overbank.terminal import Terminal


def run_locally(
    request: dict[str, Any], base: Path, out: Path, workspace: Path | None, max_cache_mb: int
) -> list[Path]:
    registry = installed()
    sweep(Path(gettempdir()), SCRATCH)
    with temporary_folder(Path(gettempdir()), SCRATCH) as scratch:
        files = LocalFiles(base, out, scratch)
        process = RequestParser(registry, files.on_disk).process(request["process"])
        wanted = list(request.get("outputs") or process.outputs)
        require_declared(process, wanted)
        # The whole request is checked before anything is downloaded.
        RequestParser(registry, files.on_disk).plan(process, request.get("inputs") or {})
        terminal = Terminal(process.id)
        folder = OutputFolder(out, describe(process, registry), wanted, files.local, terminal.note)
        plan = RequestParser(registry, files.fetched).plan(process, request.get("inputs") or {})
        workspace = workspace or (scratch if plan.calls[1:] else None)
        with terminal:
            with _running(plan, terminal, workspace, max_cache_mb) as results:
                terminal.progress(1, "Writing the outputs")
                outputs = with_data_types(process, results[-1].outputs)
            from overbank.engine import result_files

            outputs = {name: outputs[name] for name in wanted if name in outputs}
            records = [result.record for result in results]
            document = provenance.document(records, registry.versions, plan.request())
            return folder.fill(lambda draft: result_files.write(draft, process, outputs, document))


@contextmanager
def _running(
    plan: Plan, terminal: Terminal, path: Path | None, max_cache_mb: int
) -> Iterator[list[Result[Any]]]:
    """Run a plan and yield each call's result. No step is evicted until the block ends."""
    if path is None:
        yield [run_call(Runner(listener=terminal), plan.calls[0], {})]
        return
    from overbank.cli.workspace import Workspace

    workspace, count = Workspace(path, max_cache_mb), len(plan.calls)
    with workspace.in_use():
        try:
            results = run_plan(
                plan, lambda _: Runner(store=workspace.store, listener=terminal.part(count))
            )
        finally:
            workspace.note_steps([part.record for part in terminal.parts if part.record])
        workspace.keep(results[-1].record)
        yield results


@dataclass
class LocalFiles:
    """Finds or downloads the files that a request names."""

    base: Path
    out: Path
    scratch: Path
    local: list[Path] = field(default_factory=list)
    copies: dict[Href | Inline, FromFile] = field(default_factory=dict)

    def on_disk(self, _: str, data: Href | Inline) -> FromFile | None:
        if isinstance(data, Inline) or (source := local_source(data.href, self.base)) is None:
            return None
        self.local.append(source.path.absolute())
        return link_to(source, self.out)

    def fetched(self, label: str, data: Href | Inline) -> FromFile:
        if found := self.on_disk(label, data) or self.copies.get(data):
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
