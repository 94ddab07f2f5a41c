"""A file's text, in whatever encoding it was saved."""

import unicodedata
from pathlib import Path

from bs4.dammit import UnicodeDammit


def read_text(path: Path) -> str:
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8"]).unicode_markup or ""
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\0", "")
