"""Feature services that answer a page at a time: OGC API - Features, WFS and ArcGIS."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from overbank.core.errors import FormatError

TOTALS, EXCEEDED = ("numberMatched", "totalFeatures"), "exceededTransferLimit"
MARKS = [f'"{word}"'.encode() for word in (*TOTALS, EXCEEDED, "next")]

MOST_PAGES = 100_000
# A page is parsed whole, in a server's own memory, where it takes several times its size.
LARGEST_PAGE_BYTES = 2**27

type Page = Mapping[str, Any]


class Pages:
    """Joins a service's pages into one file. It fetches nothing, so its caller's rules hold.

    Save each answer at `path`, and call `take`, until that gives no more addresses. Then the file
    holds every feature. An answer that is not one of several pages is left as it is.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.joined = path, path.with_name(f"{path.name}.joined")
        self.pages = self.features = 0
        self.total: int | None = None
        self.seen: set[int] = set()

    def take(self, url: str) -> str | None:
        """Take the answer from this address, and return the address of the next page, if any."""
        page = self._read()
        if page is None and self.pages:
            raise self._broken(f"page {self.pages + 1:,} cannot be read as features")
        if page is None or not (self.pages or _has_more(page)):
            return None
        self._append(page)
        if following := _next_address(page, url):
            return following
        if self.features < (self.total or 0):
            raise self._broken("it links to no more")
        with self.joined.open("a", encoding="utf-8") as file:
            file.write("]}")
        self.joined.replace(self.path)
        return None

    def _read(self) -> Page | None:
        is_json = self.path.suffix.lower() in (".json", ".geojson")
        if not (is_json and 0 < self.path.stat().st_size <= LARGEST_PAGE_BYTES):
            return None
        data = self.path.read_bytes()
        try:
            page = json.loads(data, strict=False) if self.pages or may_be_paged(data) else None
        except (ValueError, RecursionError):
            return None
        features = page.get("features") if isinstance(page, dict) else None
        is_page = isinstance(features, list) and all(isinstance(each, dict) for each in features)
        return page if is_page else None

    def _append(self, page: Page) -> None:
        texts = [json.dumps(each) for each in page["features"]]
        if hash(tuple(texts)) in self.seen:
            raise self._broken("it then gave the same page again")
        if self.pages == MOST_PAGES:
            raise self._broken(f"that took the limit of {MOST_PAGES:,} pages")
        # Pages may overlap. Two features that are alike are the same one only if they have an id.
        new = [
            text
            for text, feature in zip(texts, page["features"], strict=True)
            if not (hash(text) in self.seen and _has_id(feature, page))
        ]
        with self.joined.open("a", encoding="utf-8") as file:
            if not self.pages:
                self.total = _total(page)
                paging = (*TOTALS, EXCEEDED, "numberReturned", "links", "properties", "bbox")
                rest = {key: page[key] for key in page if key not in (*paging, "features")}
                file.write(json.dumps(rest | {"features": []}).removesuffix("]}"))
            file.write("," * bool(self.features and new) + ",".join(new))
        self.seen.update(map(hash, (*texts, tuple(texts))))
        self.pages, self.features = self.pages + 1, self.features + len(new)

    def _broken(self, cause: str) -> FormatError:
        return FormatError(
            f"the service gave {_counts(self.features, self.total)}, and {cause}. Ask it for "
            "larger pages or a smaller area, or download the whole layer as a file."
        )


def may_be_paged(data: bytes) -> bool:
    """A quick look, which spares most files from being parsed."""
    return any(mark in data for mark in MARKS)


def require_whole(name: str, document: Page) -> None:
    """Refuse a file that says that it is only a part of a service's answer."""
    count, total = len(document.get("features") or ()), _total(document)
    if _is_cut_short(document) or (_next_link(document) if total is None else count < total):
        raise FormatError(
            f"{name} is only one page of a service's answer: it holds {_counts(count, total)}. "
            "Give the service's URL, so that every page is read, or download the whole layer."
        )


def _counts(count: int, total: int | None) -> str:
    if total is None or total <= count:
        return f"{count:,} features of a larger number"
    return f"{count:,} of {total:,} features"


def _has_more(page: Page) -> bool:
    return (
        _is_cut_short(page) or bool(_next_link(page)) or len(page["features"]) < (_total(page) or 0)
    )


def _total(page: Page) -> int | None:
    """The number of features on all the pages. A WFS may say "unknown"."""
    return next((page[key] for key in TOTALS if isinstance(page.get(key), int)), None)


def _is_cut_short(page: Page) -> bool:
    """ArcGIS says so at the top of its answer, or among the collection's own properties."""
    places = (page, page.get("properties"))
    return any(isinstance(each, dict) and each.get(EXCEEDED) is True for each in places)


def _next_link(page: Page) -> str | None:
    """A page may link to the next in several formats. One without features is the last."""
    links = page["links"] if page.get("features") and isinstance(page.get("links"), list) else []
    onward = [each for each in links if isinstance(each, dict) and each.get("rel") == "next"]
    onward.sort(key=lambda link: "json" not in str(link.get("type", "json")))
    return str(onward[0].get("href")) if onward else None


def _next_address(page: Page, url: str) -> str | None:
    try:
        if link := _next_link(page):
            return urljoin(url, link)
        return _with_next_offset(url, len(page["features"])) if _is_cut_short(page) else None
    except ValueError:
        raise FormatError("the address of the service's next page cannot be read") from None


def _with_next_offset(url: str, count: int) -> str:
    """ArcGIS gives no link, and a page may be empty though more follow."""
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    given = {key.lower(): value for key, value in query}
    offset = int(given.get("resultoffset") or 0) + (
        count or int(given.get("resultrecordcount") or 0)
    )
    kept = [(key, value) for key, value in query if key.lower() != "resultoffset"]
    return parts._replace(query=urlencode([*kept, ("resultOffset", offset)])).geturl()


def _has_id(feature: Mapping[str, Any], page: Page) -> bool:
    return feature.get("id") is not None or "objectIdFieldName" in page
