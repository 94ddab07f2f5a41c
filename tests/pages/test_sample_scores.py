"""In a real browser, scores on samples are not worded as shares of the land."""

import pytest
from playwright.sync_api import expect

import overbank_flood as flood
from overbank.testing import valley
from tests.server.harness import Server

pytestmark = pytest.mark.slow


def test_the_page_of_train_says_what_its_scores_are_of(tmp_path, visit):
    dem, floods, _ = valley()
    flood.sample(flood.factors(dem, names=["hand"]).factors, floods).save(tmp_path / "in")
    with Server(tmp_path, workers=1) as server:
        inputs = {"samples": server.upload(tmp_path / "in" / "samples.gpkg"), "learner": "logistic"}
        job = server.execute("train", inputs).raise_for_status().links["monitor"]["url"][-36:]
        with visit(server, f"/app#/jobs/{job}") as page:
            expect(page.locator(".verdict")).to_contain_text("and not of the land")
            titles = page.locator(".scores dt")
            expect(titles.nth(0)).to_contain_text("Ranking skill (AUC)")
            expect(titles.nth(1)).to_contain_text("Precision on the land")
            expect(titles.filter(has_text="Precision on the samples").first).to_be_visible()
            expect(titles.filter(has_text="of the land called flooding")).to_have_count(1)
            expect(titles.filter(has_text="top tenth of the land")).to_have_count(0)
