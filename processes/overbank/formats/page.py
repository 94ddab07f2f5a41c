"""HTML pages."""

from pathlib import Path

from overbank.core.context import Note
from overbank.core.types import Page
from overbank.formats.source import Source


def read(source: Source) -> Page:
    return source.path.read_text(encoding="utf-8")


def normalise(page: Page, note: Note) -> Page:
    return page


def write(page: Page, path: Path) -> None:
    path.write_text(page, encoding="utf-8")
