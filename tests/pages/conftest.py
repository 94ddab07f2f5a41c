import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.harness import bearer
from tests.support import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# A context's own option restarts each request that meets a bad certificate, and may give up on it.
TRUSTING = ["--ignore-certificate-errors"]
# A page may be waiting for a process to start, and for its kernels to be compiled.
PATIENCE_MS = 240_000


@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        # Chromium names a download in the locale's encoding.
        options = {"args": QUIET + TRUSTING, "env": os.environ | {"LC_ALL": "C.UTF-8"}}
        yield playwright.chromium.launch(executable_path=chromium, **options)


@pytest.fixture
def visit(browser):
    """A page on a server, which must log no error and ask nothing of any other host.

    With a `token`, its user is already signed in. Other options are those of a browser's context.
    """

    @contextmanager
    def visit(server, path="/", width=1360, height=860, errors=(), token=None, **options):
        complaints, addresses = [], []
        viewport = {"width": width, "height": height}
        with browser.new_context(viewport=viewport, **options) as context:
            context.set_default_timeout(PATIENCE_MS)
            if token:
                context.request.post(f"{server.url}/session", headers=bearer(token))
            context.on("request", lambda request: addresses.append(request.url))
            context.on("weberror", lambda error: complaints.append(str(error.error)))
            context.on(
                "console", lambda line: line.type == "error" and complaints.append(line.text)
            )
            page = context.new_page()
            page.goto(server.url + path)
            yield page
        assert [each for each in complaints if not any(word in each for word in errors)] == []
        assert [each for each in addresses if not each.startswith((server.url, "data:"))] == []

    return visit


@pytest.fixture
def look():
    """No page is wider than its window. With SCREENSHOTS=DIR, pictures are saved there."""

    def look(page, name, whole=True):
        page.wait_for_load_state()
        expect(page.locator(".leaflet-tile:not(.leaflet-tile-loaded)")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=whole)

    return look
