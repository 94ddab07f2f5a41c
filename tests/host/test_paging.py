"""A service that pages is read to its end, and a file that is one page of it is refused."""

import json

import pandas as pd
import pytest

from overbank.api import InputError
from overbank.cli.run import run_request
from overbank_flood import assess, exposure
from tests.feature_service import arcgis_page, feature_service, ogc_page, wells
from tests.support import raster, write_tif


def without(page, *keys):
    return {key: value for key, value in page.items() if key not in keys}


def esri_page(query):
    page = arcgis_page(query)
    rows = [
        {"attributes": each["properties"], "geometry": {"x": 9, "y": 50}}
        for each in page["features"]
    ]
    return page.get("properties", {}) | {
        "objectIdFieldName": "well",
        "geometryType": "esriGeometryPoint",
        "spatialReference": {"wkid": 4326},
        "fields": [{"name": "well", "type": "esriFieldTypeOID"}],
        "features": rows,
    }


def overlapping_page(query):
    start = int(query.get("offset", 0))
    return ogc_page(query) | {"features": wells(max(start - 2, 0), min(start + 10, 48))}


def with_an_empty_page(query):
    start = int(query.get("resultOffset", 0))
    page = arcgis_page({"resultOffset": start - 10 * (start > 10)})
    return page | {"features": []} if start == 10 else page


@pytest.fixture
def fetched(tmp_path):
    def fetched(answer, path="items", media_type="application/geo+json"):
        classes = {"href": str(write_tif(tmp_path / "classes.tif", [[1.0, 5.0]]))}
        with feature_service(answer, media_type) as service:
            inputs = {"assets": {"href": f"{service.url}/{path}"}, "classes": classes}
            run_request({"process": "assess", "inputs": inputs}, tmp_path, tmp_path / "out")
        return pd.read_csv(tmp_path / "out/table.csv")["well"].tolist()

    return fetched


@pytest.mark.parametrize(
    "service",
    [
        (ogc_page,),
        (lambda query: without(ogc_page(query), "numberMatched"),),
        (lambda query: ogc_page(query) | {"links": ogc_page(query, total=999)["links"]},),
        (overlapping_page,),
        (arcgis_page, "query?where=1%3D1&f=geojson"),
        (with_an_empty_page, "query?f=geojson&resultRecordCount=10"),
        (esri_page, "query?f=json", "text/plain"),
    ],
    ids=["OGC", "no total", "always links on", "overlaps", "ArcGIS", "empty page", "Esri JSON"],
)
def test_every_page_is_read_once(fetched, service):
    assert fetched(*service) == list(range(48))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda _: ogc_page({}), "10 of 48 features, and it then gave the same page again"),
        (lambda _: arcgis_page({}), "10 features of a larger number, and it then gave the same"),
        (lambda query: without(ogc_page(query), "links"), "10 of 48 features, and it links to no"),
        (lambda query: {"error": 500} if query else ogc_page(query), "page 2 cannot be read"),
    ],
)
def test_a_service_that_stops_short_is_refused(fetched, answer, cause):
    with pytest.raises(InputError, match=f"assets: .*{cause}"):
        fetched(answer)


@pytest.mark.parametrize(
    ("page", "counts"),
    [
        (ogc_page({}, total=480), "10 of 480 features"),
        (ogc_page({"offset": 40}), "8 of 48 features"),
        (without(ogc_page({}), "numberMatched"), "10 features of a larger number"),
        (arcgis_page({}), "10 features of a larger number"),
        (esri_page({}), "10 features of a larger number"),
    ],
)
def test_a_file_that_is_one_page_is_refused_with_the_counts(tmp_path, page, counts):
    (path := tmp_path / "wells.json").write_text(json.dumps(page))
    with pytest.raises(InputError, match=f"only one page .* {counts}"):
        assess(path, raster([[1, 5]]))
    with pytest.raises(InputError, match=f"only one page .* {counts}"):
        exposure(raster([[1, 5]]), layers={"wells": path})


def test_a_page_that_holds_all_that_matched_is_whole(tmp_path):
    page = ogc_page({}) | {"numberMatched": 10, "exceededTransferLimit": False}
    (path := tmp_path / "wells.geojson").write_text(json.dumps(page))
    assert len(assess(path, raster([[1, 5]])).table) == 10
