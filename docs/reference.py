"""Rewrites processes.md and the type stub of overbank_flood from the declarations."""

import json
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import overbank_flood
from overbank.engine.description import data_types, describe, is_named
from overbank.engine.registry import Registry
from overbank.functions.stubs import stub_for

PAGE = Path(__file__).with_name("processes.md")
STUB = Path(__file__).parents[1] / "plugins/overbank_flood/__init__.pyi"
OPENING = """# Processes

Made by `docs/reference.py`. By command, the input `max_floods` is `--max-floods`; in Python,
the process `cross-validate` is `overbank_flood.cross_validate`. The [factors](#factor-names),
[samplers](#sampler-names) and [learners](#learner-names) are listed at the end.
"""


def page() -> str:
    registry = Registry.load(distribution("overbank").entry_points.select(group="overbank"))
    ids = sorted(registry.processes)
    lines = [OPENING, " · ".join(f"[{id}](#{id})" for id in ids)]
    for id in ids:
        process, described = registry.processes[id], describe(registry.processes[id], registry)
        lines += ["", f"## {id}", "", process.description, ""]
        lines += ["| Input | Type | Default | Meaning |", "|---|---|---|---|"]
        for name, port in described["inputs"].items():
            kind = _type(port, process.inputs[name].registered)
            default = "required" if port["minOccurs"] else _default(port["schema"])
            lines.append(f"| `{name}` | {kind} | {default} | {_meaning(port)} |")
        lines += ["", "| Output | Type | Meaning |", "|---|---|---|", *_outputs(described)]
    for kind in ("factor", "sampler", "learner"):
        lines += [
            "",
            f"## {kind.capitalize()} names",
            "",
            "| Name | Title | Meaning |",
            "|---|---|---|",
        ]
        for name, each in registry.section(f"{kind}s").items():
            lines.append(f"| `{name}` | {each.title} | {' '.join(each.description.split())} |")
    return "\n".join(lines) + "\n"


def _outputs(described: dict[str, Any]) -> Iterator[str]:
    for name, port in described["outputs"].items():
        yield f"| `{name}` | {_type(port, None)} | {port['description']} |"


def _meaning(port: dict[str, Any]) -> str:
    if "examples" not in port:
        return port["description"]
    examples = " or ".join(f"`{json.dumps(each, ensure_ascii=False)}`" for each in port["examples"])
    return f"{port['description'].removesuffix('.')}. Example: {examples}"


def _default(schema: dict[str, Any]) -> str:
    return f"`{json.dumps(schema['default']).strip('"')}`" if "default" in schema else ""


def _type(port: dict[str, Any], registered: str | None) -> str:
    schema = port["schema"]
    kind = " or ".join(each.name for each in data_types(schema)) or schema.get("type", "any")
    if "enum" in schema:
        kind = registered[:-1] if registered else ", ".join(f"`{each}`" for each in schema["enum"])
    return kind + (
        "; by name" if is_named(schema) else "; several" * (port.get("maxOccurs", 1) != 1)
    )


def generated() -> dict[Path, str]:
    return {PAGE: page(), STUB: stub_for(overbank_flood)}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
