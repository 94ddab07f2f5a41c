"""A file's text, in whatever encoding it was saved."""

import unicodedata
from pathlib import Path


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8"]).unicode_markup or ""
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\0", "")
