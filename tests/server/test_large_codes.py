"""Codes that float32 cannot hold are drawn apart, and named in full."""

import io

import numpy as np
import pytest
from PIL import Image

import overbank_flood as flood
from overbank.api.legend import DISTINCT
from tests.support import centre, features, raster, valleys, write_tif

pytestmark = pytest.mark.slow
HEIGHTS, WET = valleys()
SOIL = 31000001 + 2 * np.int32(WET)


def test_each_has_its_colour_on_a_servers_map(server, tmp_path):
    dem, soil = (
        server.upload(write_tif(tmp_path / f"{name}.tif", values))
        for name, values in (("dem", HEIGHTS), ("soil", SOIL))
    )
    done = server.execute("factors", {"dem": dem, "names": ["slope"], "layers": {"soil": soil}})
    job = done.raise_for_status().links["monitor"]["url"][-36:]
    listed = server.get("/collections", params={"limit": 1000}).json()["collections"]
    [id] = [each["id"] for each in listed if job in each["id"]]
    drawn = server.get(f"/collections/{id}/map", params={"properties": "soil"}).raise_for_status()
    pixels = np.asarray(Image.open(io.BytesIO(drawn.content))).reshape(-1, 4)
    shown = {
        f"#{bytes(pixel[:3]).hex().upper()}" for pixel in np.unique(pixels, axis=0) if pixel[3]
    }
    assert shown == set(DISTINCT[:2])


def test_a_study_names_them_in_full(tmp_path):
    layers = {"soil": write_tif(tmp_path / "soil.tif", SOIL)}
    assets = features(centre(*np.argwhere(WET)[50]), id=[1])
    result = flood.study(
        raster(HEIGHTS),
        raster(WET),
        layers=layers,
        assets=assets,
        learner="logistic",
        names=["slope"],
    )
    assert "class 31000003" in result.assets.drop(columns="geometry").to_json()
    assert "31000003" in result.report
    assert "3.1e+07" not in result.report
