"""What people know a job by: its title, its files, and the words that a search looks among."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import sqlalchemy as sql

from overbank.engine.plan import FromFile, FromResult, FromStep, FromUpload, Link, Plan

LONGEST_TITLE = 200
# They are in an index, and PostgreSQL refuses an entry of over 2,704 bytes.
MOST_KEYWORD_BYTES = 2000

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not write these as a letter and an accent, but people type them so.
_STROKED = dict(zip("łøđðħıŧæœþ", [*"loddhit", "ae", "oe", "th"], strict=True))


def labels(plan: Plan) -> dict[str, Any]:
    """Return the columns `title`, `files` and `keywords` for a job with this plan."""
    call = plan.calls[-1]
    given = call.values.get("title")
    title = one_line(given) if isinstance(given, str) else ""
    files: dict[str, list[str]] = {}
    call.inputs(lambda name, link: files.setdefault(name, []).extend(_file_names(plan, link)))
    text = " ".join([title, *(name for names in files.values() for name in names)])
    keywords = " ".join(search_words(text)).encode()[:MOST_KEYWORD_BYTES].decode(errors="ignore")
    return {"title": title, "files": files, "keywords": keywords}


def one_line(title: str) -> str:
    """Shorten a title, and remove the characters that break a line or turn its text around."""
    return " ".join(_CONTROLS.sub(" ", title).split())[:LONGEST_TITLE]


def search_words(text: str) -> list[str]:
    """Split a text into distinct words without case or accents, as SQLite could not do itself."""
    folded = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return list(dict.fromkeys(_CONTROLS.sub(" ", folded).split()))


def holds_word(keywords: sql.SQLColumnExpression[str], word: str) -> sql.ColumnElement[bool]:
    """Whether a job's keywords hold one of `search_words`. They may have ł where it has l."""
    word = word.translate(str.maketrans(_STROKED))
    for letter, typed in _STROKED.items():
        if set(typed) & set(word):
            keywords = sql.func.replace(keywords, letter, typed, type_=sql.String)
    return keywords.contains(word, autoescape=True)


def _file_names(plan: Plan, link: Link) -> Iterator[str]:
    match link:
        case FromStep():
            for inner in plan.calls[link.step].each_link():
                yield from _file_names(plan, inner)
        case FromUpload():
            yield link.name
        case FromFile():
            yield PurePath(link.path).name
        case FromResult():
            yield link.output
