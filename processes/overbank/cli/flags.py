"""`overbank run ID`: a command for each process, with a flag for each input."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from overbank.api import InputError, Process
from overbank.api.ports import Port
from overbank.engine.description import describe
from overbank.engine.registry import installed


class ProcessCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(installed().processes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return _command(find_process(cmd_name))


def find_process(id: str) -> Process[Any]:
    from overbank.engine.inputs import hint

    processes = installed().processes
    if id not in processes:
        raise InputError(id, f"there is no such process{hint(id, processes)}")
    return processes[id]


def run_and_write(
    process: Process[Any], inputs: Mapping[str, Any], out: Path, workspace: Path | None = None
) -> dict[str, Path]:
    from overbank.cli.folder import OutputFolder
    from overbank.cli.terminal import Terminal
    from overbank.engine.inputs import check
    from overbank.engine.runner import Runner

    folder = OutputFolder(out, process, check(process, inputs, installed()))
    with Terminal(process.id) as terminal:
        runner = Runner(listener=terminal)
        if workspace:
            from overbank.store.results import Store

            runner.store = Store(workspace / "store")
        outputs = runner.run(process, inputs).outputs
        terminal.progress(1, "Writing the outputs")
        return folder.write(outputs)


def _command(process: Process[Any]) -> click.Command:
    described = describe(process, installed())["inputs"]
    schemas = {name: described[name]["schema"] for name in process.inputs}

    def callback(_out: Path, _workspace: Path | None, **flags: tuple[str, ...]) -> None:
        inputs = {
            name: _value(process.inputs[name], schemas[name], texts)
            for name, texts in flags.items()
            if texts
        }
        for path in run_and_write(process, inputs, _out, _workspace).values():
            click.echo(path)

    folder = click.Path(file_okay=False, path_type=Path)
    reuse = "Keep every step's result here, and reuse those from earlier runs."
    options: list[click.Parameter] = [
        *(_option(port, schemas[name]) for name, port in process.inputs.items()),
        click.Option(["--out", "_out"], type=folder, required=True, help="Folder for the outputs."),
        click.Option(["--workspace", "_workspace"], type=folder, help=reuse),
    ]
    return click.Command(
        process.id,
        params=options,
        callback=callback,
        help=process.description,
        short_help=process.title,
        epilog=f"Outputs: {', '.join(process.outputs)}.",
    )


def _option(port: Port, schema: Mapping[str, Any]) -> click.Option:
    """Every flag may repeat, so that one given twice by mistake is caught, not overridden."""
    remarks = [port.description.removesuffix(".") + "."]
    if port.repeats or port.shape == "named":
        remarks.append("Repeat for more.")
    if "enum" in schema:
        remarks.append(f"One of: {', '.join(map(str, schema['enum']))}.")
    if "default" in schema:
        remarks.append(f"[default: {schema['default']}]")
    if port.data_types:
        metavar = "NAME=PATH" if port.shape == "named" else "PATH"
    else:
        kind = schema.get("type", "value")
        metavar = {"object": "JSON", "string": "TEXT"}.get(kind, kind.upper())
    return click.Option(
        [f"--{port.name.replace('_', '-')}", port.name],
        multiple=True,
        required=port.required,
        metavar=metavar,
        help=" ".join(remarks),
    )


def _value(port: Port, schema: Mapping[str, Any], texts: tuple[str, ...]) -> Any:
    if port.shape == "named":
        pairs = [text.partition("=") for text in texts]
        named = {name: path for name, _, path in pairs if path}
        if len(named) < len(pairs):
            raise InputError(port.name, "write each as NAME=PATH, with a name of its own")
        return named
    if schema.get("type") == "object" and not port.data_types:
        try:
            texts = tuple(json.loads(text) for text in texts)
        except ValueError as error:
            raise InputError(port.name, f"this is not JSON: {error}") from None
    if port.repeats:
        return list(texts)
    if len(texts) > 1:
        raise InputError(port.name, f"it takes one value, but got {len(texts)}")
    return texts[0]
