"""Running a plan's calls."""

import hashlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from overbank.api import InputError
from overbank.engine import inputs
from overbank.engine.plan import Call, FromFile, FromStep, FromUpload, Link, Plan
from overbank.engine.runner import Result, Runner
from overbank.formats import Source
from overbank.store.manifest import File
from overbank.store.reference import Stored

# Each uses every core for most of its time, and all its memory.
CALLS_AT_ONCE = 2


def run_call(runner: Runner, call: Call, keys: Mapping[int, str]) -> Result[Any]:
    """`keys` are the results of the calls that it needs."""
    store = runner.store

    def follow(name: str, link: Link) -> Source | Stored:
        if isinstance(link, FromFile):
            return Source(Path(link.path), link.options)
        assert store
        if isinstance(link, FromStep):
            if stored := store.outputs(keys[link.step]).get(link.output):
                return stored
            raise InputError(name, f"with these inputs, its process gives no {link.output}")
        with suppress(FileNotFoundError):
            if isinstance(link, FromUpload):
                return Source(store.upload(link.upload, link.name), link.options)
            if stored := store.outputs(link.result).get(link.output):
                return Source(store.export(stored), link.options) if link.options else stored
        raise InputError(name, f"{link.href} is not in the store")

    try:
        process, given = runner.registry.find(call.process), call.inputs(follow)
        with ThreadPoolExecutor(1) as aside:
            files = aside.submit(_files, given)
            result = runner.run(process, given)
    except InputError as error:
        raise InputError(call.path + error.name, error.cause) from None
    result.record.files = files.result()
    return result


def run_plan(plan: Plan, runner_for: Callable[[Call], Runner]) -> list[Result[Any]]:
    """Run every call here, the independent ones side by side."""
    futures: list[Future[Result[Any]]] = []

    def run(call: Call) -> Result[Any]:
        keys = {step: str(futures[step].result().record.key) for step in call.needs}
        return run_call(runner_for(call), call, keys)

    depths: list[int] = []
    for call in plan.calls:
        depths.append(1 + max((depths[step] for step in call.needs), default=0))
        futures.append(Future())
    threads = ThreadPoolExecutor(CALLS_AT_ONCE)
    try:
        # Shallow calls first, so that no thread waits while there is other work.
        for place in sorted(range(len(depths)), key=depths.__getitem__):
            futures[place] = threads.submit(run, plan.calls[place])
        return [future.result() for future in futures]
    finally:
        threads.shutdown(cancel_futures=True)


def _files(given: Mapping[str, Any]) -> list[File]:
    files = []
    for name, value in given.items():
        for source in inputs.sources(value):
            for path in source.files():
                with path.open("rb") as file:
                    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                relative = path.relative_to(source.path.parent).as_posix()
                files.append(File(input=name, name=relative, sha256=sha256))
    return files
