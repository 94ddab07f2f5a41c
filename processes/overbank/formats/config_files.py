"""Reading the YAML and JSON files that people write: configurations and requests."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import yaml

from overbank.core.errors import FormatError
from overbank.formats.text import read_text


def read_document(path: Path, load_yaml: Callable[[IO[str] | str], Any] = yaml.safe_load) -> Any:
    """Read YAML or JSON. Errors never quote the file, since it may hold a token."""
    try:
        # Text that is copied from a web page often has no-break spaces.
        text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
        if path.suffix.lower() == ".json":
            return json.loads(text, object_pairs_hook=_distinct)
        _require_distinct_keys(yaml.compose(text, yaml.SafeLoader))
        return load_yaml(text)
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno} of {path.name}: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise FormatError(f"line {line} of {path.name}: {error.problem}") from None
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise FormatError(f"{path.name} cannot be read: {error}") from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, of which both formats would silently keep only the last."""
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise ValueError(f"it gives {max(names, key=names.count)} twice")
    return dict(pairs)


def _require_distinct_keys(node: Any) -> None:
    if isinstance(node, yaml.MappingNode):
        _distinct([(str(key.value), value) for key, value in node.value])
        for _, value in node.value:
            _require_distinct_keys(value)
