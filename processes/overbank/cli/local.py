"""Running a request on this machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, cast

from overbank.cli.checkpoints import Checkpoints
from overbank.cli.requests import local_source
from overbank.cli.resources import require_room_for_outputs, scratch_in
from overbank.cli.unforeseen import fill_with_what_can_be_written
from overbank.core.errors import FormatError
from overbank.engine import provenance
from overbank.engine.calls import link_to, run_call, run_plan
from overbank.engine.description import describe
from overbank.engine.limits import explaining_full_disk
from overbank.engine.output_folder import OutputFolder
from overbank.engine.outputs import require_declared, with_data_types
from overbank.engine.plan import Call, FromFile, Plan
from overbank.engine.registry import installed
from overbank.engine.request import Href, Inline, RequestParser
from overbank.engine.runner import Result, Runner, Step
from overbank.formats.paging import Pages
from overbank.formats.source import Source, parse_options, without_secrets
from overbank.formats.suffixes import name_of_download, with_suffix_for
from overbank.terminal import CallProgress, Terminal

SHARE_FOR_WRITING = 0.15


def run_locally(
    request: dict[str, Any], base: Path, out: Path, workspace: Path | None, max_cache_mb: int
) -> list[Path]:
    registry, files = installed(), LocalFiles(base, out)
    process = RequestParser(registry, files.on_disk).process(request["process"])
    wanted = list(request.get("outputs") or process.outputs)
    require_declared(process, wanted)
    # The whole request is checked before anything is downloaded.
    RequestParser(registry, files.on_disk).plan(process, request.get("inputs") or {})
    terminal = Terminal(process.id)
    terminal.share_of_calls = 1 - SHARE_FOR_WRITING
    folder = OutputFolder(out, describe(process, registry), wanted, files.local, terminal.note)
    advice = "Make room, or put --out or --workspace, which holds scratch files, on a larger one."
    with ExitStack() as run:
        run.enter_context(explaining_full_disk(advice))
        run.enter_context(scratch_in("workspace" if workspace else "out", workspace or out))
        plan = RequestParser(registry, files.fetched).plan(process, request.get("inputs") or {})
        run.enter_context(terminal)

        def runner_for(call: Call) -> Runner:
            checks = [partial(require_room_for_outputs, out, wanted)] * (call is plan.calls[-1])
            return Runner(listener=terminal.part(len(plan.calls)), on_loaded=[*checks])

        if workspace:
            results = run.enter_context(_in_workspace(plan, runner_for, workspace, max_cache_mb))
        else:
            terminal.reused_from = "the unfinished run"
            checkpoints = Checkpoints(out, process.id, files.local, terminal.note)
            results = _with_checkpoints(plan, runner_for, run.enter_context(checkpoints))
        from overbank.engine import result_files

        def report(done: float) -> None:
            terminal.progress(1 - SHARE_FOR_WRITING * (1 - done), "Writing the outputs")

        report(0)
        outputs = with_data_types(process, results[-1].outputs)
        outputs = {name: outputs[name] for name in wanted if name in outputs}
        records = [result.record for result in results]
        document = provenance.document(records, registry.versions, plan.request())

        def write(draft: Path, names: Iterable[str]) -> None:
            chosen = {name: outputs[name] for name in names}
            result_files.write(draft, process, chosen, document, report)

        return fill_with_what_can_be_written(folder, list(outputs), write)


def _with_checkpoints(
    plan: Plan, runner_for: Callable[[Call], Runner], checkpoints: Checkpoints
) -> list[Result[Any]]:
    """Run a plan. A single call stores its steps only if it is large, and never its own result."""

    def keep_steps(step: Step) -> None:
        if step.is_large:
            checkpoints.is_large = True
            step.runner.step_store = checkpoints.store

    def resumable(call: Call) -> Runner:
        runner = runner_for(call)
        runner.store = store
        runner.on_loaded.append(keep_steps)
        return runner

    store = checkpoints.store if plan.calls[1:] else None
    return (
        run_plan(plan, resumable)
        if store
        else [run_call(resumable(plan.calls[0]), plan.calls[0], {})]
    )


@contextmanager
def _in_workspace(
    plan: Plan, runner_for: Callable[[Call], Runner], path: Path, max_cache_mb: int
) -> Iterator[list[Result[Any]]]:
    """Run a plan and yield each call's result. No step is evicted until the block ends."""
    from overbank.cli.workspace import Workspace

    def storing(call: Call) -> Runner:
        runner = runner_for(call)
        runner.store = workspace.store
        cast(CallProgress, runner.listener).finished = workspace.note_step
        return runner

    with (workspace := Workspace(path, max_cache_mb)).in_use():
        results = run_plan(plan, storing)
        workspace.keep(results[-1].record)
        yield results
        workspace.finish([result.record for result in results])


@dataclass
class LocalFiles:
    """Finds or downloads the files that a request names."""

    base: Path
    out: Path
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
        folder = Path(mkdtemp())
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
    """Fetch a file, or every page of a feature service's answer."""
    import httpx

    address: str | None = url
    pages = None
    try:
        with httpx.Client(follow_redirects=True, timeout=600) as client:
            while address:
                with client.stream("GET", address) as response:
                    response.raise_for_status()
                    kind = media_type or response.headers.get("content-type", "")
                    pages = pages or Pages(folder / name_of_download(url, kind))
                    with pages.path.open("wb") as file:
                        file.writelines(response.iter_bytes(2**20))
                address = pages.take(str(response.url))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FormatError(f"it could not be fetched: {str(error).splitlines()[0]}") from None
    assert pages
    return pages.path
