"""Signing in and out, and errors as pages, in a real browser."""

import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.harness import Team, bearer
from tests.server.tls_proxy import tls_proxy
from tests.support import write_tif

pytestmark = pytest.mark.slow

ANA, BEN, _ = Team.TOKENS.values()
SECRET = "site_of_the_depot"

FROM_CACHE = "url => fetch(url, {cache: 'force-cache'}).then(answer => answer.status)"
STORED = "JSON.stringify([localStorage, sessionStorage])"

both_sizes = pytest.mark.parametrize("width", [1360, 375])


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Team(tmp_path_factory.mktemp("sessions")) as team:
        yield team


@pytest.fixture(scope="module")
def job(team):
    return lowland(team)


def lowland(team):
    file = write_tif(team.folder / f"{SECRET}.tif", np.float32([[1, 9], [9, 1]]))
    return team.wait(team.submit("lowland", {"hand": team.upload(file)})[-42:])["id"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, token):
    page.locator("#token").fill(token)
    page.get_by_role("dialog").get_by_role("button", name="Sign in").click()


def expect_user(page, name):
    expect(page.locator(f"body[data-user='{name}'] .account .name")).to_have_text(name)


@both_sizes
def test_every_page_asks_for_a_token_and_then_carries_on(team, job, visit, look, width):
    for name, path in {"page": "/jobs", "app": "/app#/jobs"}.items():
        with visit(team, path, width, errors=["401"]) as page:
            sign_in(page, "a guess 한")
            expect(page.get_by_text("That token is not known here.")).to_be_visible()
            look(page, f"sign-in-{name}-{width}")
            page.keyboard.press("Escape")
            expect(page.locator("h1")).to_have_text("Sign in to see this")
            look(page, f"signed-out-{name}-{width}")
            press(page.locator("main"), "Sign in")
            sign_in(page, ANA)
            expect(page.locator(".jobs")).to_contain_text(SECRET)
            expect_user(page, "ana")


def test_a_form_that_was_filled_in_before_signing_in_still_runs(team, visit):
    with visit(team, "/app#/processes/add", errors=["401"]) as page:
        page.get_by_label("First").fill("2")
        page.get_by_label("Second").fill("40")
        press(page, "Run")
        press(page, "Not now")
        expect(page.get_by_text("Sign in to carry on.")).to_be_visible()
        press(page, "Run")
        sign_in(page, BEN)
        expect(page.get_by_role("link", name="Run again")).to_be_visible()
        expect_user(page, "ben")


@both_sizes
def test_every_page_and_every_error_has_the_name_and_sign_out(team, job, visit, look, width):
    failed = team.wait(team.titled("Torridge", {"how": "raise"}))["id"]
    pages = {
        "landing": ("", 200),
        "jobs": ("jobs", 200),
        "status": (f"jobs/{job}", 200),
        "results": (f"jobs/{job}/results", 200),
        "provenance": (f"jobs/{job}/provenance", 200),
        "collections": ("collections", 200),
        "bad-query": ("jobs?limit=many", 400),
        "nowhere": ("nowhere", 404),
        "no-job": ("jobs/none?f=json", 404),
        "for-programs": ("uploads", 405),
        "failed": (f"jobs/{failed}/bundle", 500),
    }
    with visit(team, width=width, token=ANA, errors=["400", "404", "405", "500"]) as page:
        for name, (path, status) in pages.items():
            assert page.goto(f"{team.url}/{path}").status == status
            expect(page.locator("h1")).to_be_visible()
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()
            expect_user(page, "ana")
            look(page, f"server-{name}-{width}")
        with broken_database(team):
            assert page.goto(f"{team.url}/jobs").status == 500
        expect(page.locator("h1")).to_have_text("Something went wrong")
        page.get_by_role("link", name="Try again").click()
        expect(page.locator(".jobs")).to_contain_text(SECRET)


@contextmanager
def broken_database(team):
    with closing(sqlite3.connect(team.folder / "overbank-workspace/jobs.sqlite", 60)) as database:
        database.execute("ALTER TABLE readers RENAME TO lost")
        try:
            yield
        finally:
            database.execute("ALTER TABLE lost RENAME TO readers")


def test_a_wrong_host_gets_a_page_that_needs_no_other_file(team, visit, look):
    alias = SimpleNamespace(url=f"http://floods.localhost:{team.port}")
    with visit(alias, "/jobs", errors=["403"]) as page:
        expect(page.get_by_role("link", name=team.url)).to_be_visible()
        expect(page.locator("script, link[href^=http], img")).to_have_count(0)
        look(page, "wrong-host")


def test_a_tile_is_revalidated_for_as_long_as_it_may_be_read(team, job):
    tile, ben = f"/collections/{job}.mask/tiles/0/0/0.png", bearer(BEN)
    team.put(f"/jobs/{job}/readers", json={"readers": ["ben"]})
    kept = {"If-None-Match": team.get(tile, headers=ben).headers["etag"]}
    again = team.get(tile, headers=ben | kept)
    team.put(f"/jobs/{job}/readers", json={"readers": []})
    assert (again.status_code, again.headers["cache-control"]) == (304, "private, no-cache")
    assert team.get(tile, headers=ben | kept).status_code == 404


@pytest.mark.parametrize("ending", ["signing out", "losing the cookie"])
def test_nothing_can_be_read_once_the_session_has_ended(team, job, visit, ending):
    private = [f"/collections/{job}.mask/{end}" for end in ("tiles/0/0/0.png", "map", "legend")]
    private += [f"/jobs/{job}/{end}" for end in ("results/mask", "results", "bundle")]
    with visit(team, f"/jobs/{job}/provenance", token=ANA, errors=["401"]) as page:
        assert {page.evaluate(FROM_CACHE, path) for path in private} == {200}
        page.goto(f"{team.url}/app#/jobs")
        (other := page.context.new_page()).goto(f"{team.url}/jobs")
        for tab in (page, other):
            expect(tab.locator(".jobs")).to_contain_text(SECRET)
            tab.evaluate(f"localStorage.draft = sessionStorage.draft = '{SECRET}'")

        if ending == "signing out":
            press(other, "Sign out")
        else:
            page.context.clear_cookies()
        for tab in (page, other):
            expect_user(tab, "")
            tab.wait_for_load_state()
            assert SECRET not in tab.content() + tab.evaluate(STORED)
        assert {page.evaluate(FROM_CACHE, path) for path in private} == {401}
        page.go_back()
        expect(page.locator("h1")).to_have_text("Sign in to see this")


def test_the_next_user_does_not_get_the_last_ones_draft(team, visit):
    with visit(team, "/app#/processes/kinds", token=ANA, errors=["401"]) as page:
        title = page.get_by_label("Title", exact=True)
        title.fill(SECRET)
        page.wait_for_function(f"() => {STORED}.includes('{SECRET}')")
        press(page, "Sign out")
        expect_user(page, "")
        page.wait_for_load_state()
        press(page, "Sign in")
        sign_in(page, BEN)
        expect_user(page, "ben")
        page.goto(f"{team.url}/app#/processes/kinds")
        expect(title).to_have_value("")


def test_a_closed_browser_leaves_nothing_in_its_cache_for_the_next_user(team, job, visit):
    """The page does not notice that the cookie has gone, so nothing clears the cache."""
    private = [f"/collections/{job}.mask/tiles/0/0/0.png", f"/jobs/{job}/results/mask", "/jobs"]
    with visit(team, token=ANA, errors=["401"]) as page:
        assert {page.evaluate(FROM_CACHE, path) for path in private} == {200}
        page.context.clear_cookies()
        assert {page.evaluate(FROM_CACHE, path) for path in private} == {401}


def test_a_page_that_is_kept_for_back_and_forward_is_emptied_and_fetched_again(team, job, visit):
    """Playwright turns that cache off, so the test sends the events that a browser would."""
    send = "name => { dispatchEvent(new PageTransitionEvent(name, {persisted: true})) }"
    with visit(team, f"/jobs/{job}", token=ANA) as page:
        page.evaluate(send, "pagehide")
        expect(page.locator("body")).to_be_empty()
        page.evaluate(f"name => setTimeout({send}, 0, name)", "pageshow")
        expect(page.locator("h1")).to_contain_text(SECRET)


def test_signing_out_offline_says_that_it_did_not_happen(team, visit):
    with visit(team, token=ANA, errors=["net::ERR_"]) as page:
        page.context.set_offline(True)
        press(page, "Sign out")
        expect(page.get_by_role("alert")).to_contain_text("You are still signed in")
        expect_user(page, "ana")


def test_the_cookie_works_behind_a_proxy_with_tls(visit, tmp_path):
    with tls_proxy(tmp_path) as site, Team(tmp_path, server={"url": site.url}) as team:
        site.server_port, job = team.port, lowland(team)
        with visit(site, f"/app#/jobs/{job}", errors=["401"], ignore_https_errors=True) as page:
            sign_in(page, ANA)
            expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
            (cookie,) = page.context.cookies()
            assert (cookie["secure"], cookie["httpOnly"], cookie["expires"]) == (True, True, -1)
            assert f"overbank_token={ANA}" in site.cookies

            press(page, "Share")
            press(page, "Share with everyone on this server")
            expect(page.locator(".readers")).to_contain_text("Everyone")
            link = page.get_by_label("The link to send them")
            expect(link).to_have_value(f"{site.url}/app#/jobs/{job}")
            press(page, "Done")
            press(page, "Sign out")
            expect_user(page, "")
            assert page.context.cookies() == []
