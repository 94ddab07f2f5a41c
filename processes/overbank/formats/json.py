"""Documents and other JSON values."""

import json
from pathlib import Path
from typing import Any

from overbank.core.errors import FormatError
from overbank.formats.source import Source


def read(source: Source) -> Any:
    try:
        return json.loads(source.path.read_bytes())
    except ValueError as error:
        raise FormatError(f"{source.path.name} cannot be read as JSON: {error}") from None


def write(value: Any, path: Path) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")
