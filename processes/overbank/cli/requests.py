"""An execute request in a file, as JSON or YAML."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from overbank.core.errors import InputError
from overbank.formats import FormatError, Source
from overbank.formats.config_files import read_document

KEYS = {"process", "inputs", "outputs", "response", "subscriber"}


def read_request(path: Path) -> dict[str, Any]:
    """Read an execute request from a file, or from the `request` of a provenance file."""
    try:
        document = read_document(path)
    except FormatError as error:
        raise InputError("request", str(error)) from None
    request = document.get("request", document) if isinstance(document, dict) else None
    if not (isinstance(request, dict) and "process" in request):
        raise InputError("request", f"{path.name} must name a process, and give its inputs")
    if unknown := set(request) - KEYS:
        raise InputError(str(unknown.pop()), "a request has no such part; is it an input?")
    if not isinstance(request.get("inputs") or {}, dict):
        raise InputError("inputs", "give each under its name")
    # YAML reads 2020-01-01 as a date, which JSON knows only as text.
    plain: dict[str, Any] = json.loads(json.dumps(request, default=str))
    return plain


def local_source(href: str, base: Path) -> Source | None:
    """Return the local file that an href names, or None if the href is a web address."""
    if href.startswith(("http://", "https://")):
        return None
    text = unquote(href.removeprefix("file://")) if href.startswith("file://") else href
    source = Source.parse(text if text.startswith("~") else base / text)
    if not source.path.exists():
        raise FormatError(f"there is no file {source.path}")
    return source
