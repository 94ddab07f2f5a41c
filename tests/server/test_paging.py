"""A server reads every page of a service, under the rules that hold for any download."""

import base64
import io
from functools import partial

import pandas as pd
import pytest

from overbank.server.processor import OverbankProcessor
from tests.feature_service import arcgis_page, feature_service, ogc_page
from tests.support import write_tif


@pytest.fixture
def classes(tmp_path):
    return write_tif(tmp_path / "classes.tif", [[1.0, 5.0]])


@pytest.fixture
def assess(server, classes):
    return lambda url: server.execute(
        "assess", {"assets": {"href": url}, "classes": server.upload(classes)}
    )


@pytest.mark.parametrize("page", [ogc_page, arcgis_page])
def test_every_page_is_read(assess, page):
    with feature_service(page) as service:
        assert assess(f"{service.url}/items").json()["counts"]["value"]["rows"] == 48
    assert service.hosts == ["localhost"] * 5


def test_a_next_page_on_a_host_that_is_not_listed_is_not_fetched(assess):
    def page(query):
        return ogc_page(query, onward=f"http://127.0.0.1:{service.server_port}/items?offset={{}}")

    with feature_service(page) as service:
        assert "127.0.0.1 is a private address" in assess(f"{service.url}/items").text
    assert service.hosts == ["localhost"]


def test_the_limit_of_size_is_for_all_the_pages_together(assess):
    with feature_service(partial(ogc_page, total=10**6, size=10_000)) as service:
        assert "larger than the limit of 4 MB" in assess(f"{service.url}/items").text
    assert len(service.hosts) == 4


@pytest.mark.slow
def test_the_processor_for_pygeoapi_reads_every_page(classes):
    settings = {"private_hosts": ["localhost"], "folders": [classes.parent]}
    processor = OverbankProcessor({"name": "overbank", "process": "assess", **settings})
    with feature_service(ogc_page) as service:
        inputs = {"assets": {"href": f"{service.url}/items"}, "classes": {"href": classes.as_uri()}}
        table = processor.execute(inputs, ["table"])[1]["table"]
    text = base64.b64decode(table["value"]).decode() if "encoding" in table else table["value"]
    assert pd.read_csv(io.StringIO(text))["well"].tolist() == list(range(48))
