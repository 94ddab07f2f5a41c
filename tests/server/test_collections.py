"""Results as collections, read by programs that we did not write where there is one."""

import io
import json
import shutil
import subprocess

import geopandas as gpd
import morecantile
import numpy as np
import pyproj
import pytest
import rasterio
from owslib.ogcapi.coverages import Coverages
from owslib.ogcapi.features import Features
from PIL import Image

from tests.support import NORTH, UTM, WEST, centre, read_tif, require, write_tif

NUMBERED = np.float32(100 * np.arange(70)[:, np.newaxis] + np.arange(90))
TO_DEGREES = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform


def collection(link):
    return link["href"].replace("/jobs/", "/collections/").replace("/results/", ".")


@pytest.fixture(scope="module")
def made(server, tmp_path_factory):
    """A grid that holds 100 r + c, and its two classes."""
    raster = server.upload(write_tif(tmp_path_factory.mktemp("grid") / "grid.tif", NUMBERED))
    image = server.execute("echo", {"text": "", "image": raster}).json()["image"]
    return image, server.execute("classify", {"raster": raster, "breaks": [3499]}).json()["classes"]


def pixels(response):
    return np.asarray(Image.open(io.BytesIO(response.content)))


def test_owslib_reads_a_coverage_whole_and_in_part(server, made):
    client, id = Coverages(server.url), collection(made[0]).rpartition("/")[2]
    assert id in client.coverages()
    np.testing.assert_array_equal(read_tif(client.coverage(id)), NUMBERED)
    subset = [("x", WEST + 60, WEST + 150), ("y", NORTH - 60, NORTH)]
    assert read_tif(client.coverage(id, subset=subset)).tolist() == [[2, 3, 4], [102, 103, 104]]


def test_a_bbox_cuts_a_coverage_on_its_own_grid(server, made):
    url = collection(made[0]) + "/coverage"
    box = [*TO_DEGREES(*centre(12, 20).coords[0]), *TO_DEGREES(*centre(10, 23).coords[0])]
    with rasterio.open(io.BytesIO(server.get(url, params={"bbox": box}).content)) as file:
        np.testing.assert_array_equal(file.read(1), NUMBERED[10:13, 20:24])
        assert (file.crs, file.xy(0, 0)) == (UTM, centre(10, 20).coords[0])
    point = server.get(url, params={"bbox": box[:2] * 2, "f": "json"}).json()
    assert point["ranges"]["image"]["values"] == [1220]


@pytest.mark.parametrize(
    "path",
    [
        *("coverage?bbox=0,0,1,1", "coverage?bbox=1,2,3", "coverage?bbox=0,95,1,99", "items"),
        *("coverage?scale-factor=2", "coverage?subset=Lat(a:b)", "coverage?properties=other"),
        *("map?crs=EPSG:99999", "map?width=5000", "map?bbox=3,3,1,1", "legend?properties=other"),
    ],
)
def test_a_view_that_cannot_be_given_is_refused(server, made, path):
    assert server.get(f"{collection(made[0])}/{path}").status_code == 400


def test_maps_and_tiles_have_the_legends_colours_in_the_right_places(server, made):
    url = collection(made[1])
    low, high = (
        [*bytes.fromhex(each["colour"][1:]), 255]
        for each in server.get(f"{url}/legend").json()["entries"]
    )
    box = {"bbox": [WEST, NORTH - 2100, WEST + 2700, NORTH], "width": 90, "height": 70}
    picture = pixels(server.get(f"{url}/map", params=box | dict.fromkeys(["crs", "bbox-crs"], UTM)))
    assert picture[:, 45].tolist() == [low] * 35 + [high] * 35
    for row, colour in ((5, low), (60, high)):
        x, y, z = morecantile.tms.get("WebMercatorQuad").tile(
            *TO_DEGREES(*centre(row, 45).coords[0]), 18
        )
        assert (pixels(server.get(f"{url}/tiles/{z}/{x}/{y}.png")) == colour).all()
    assert not pixels(server.get(f"{url}/tiles/18/0/0.png"))[..., 3].any()
    assert server.get(f"{url}/tiles/1/2/0.png").status_code == 404


def test_gdal_opens_a_result_through_vsicurl_and_as_xyz_tiles(server, made):
    program = require(shutil.which("gdallocationinfo"), "GDAL's programs")

    def at(source, row, column):
        command = [
            program,
            "-valonly",
            "-wgs84",
            source,
            *map(str, TO_DEGREES(*centre(row, column).coords[0])),
        ]
        return list(
            map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
        )

    assert at(f"/vsicurl/{made[0]['href']}", 12, 34) == [1234]
    url, edge = collection(made[1]), 20037508.342789244
    tiles = f"""<GDAL_WMS>
      <Service name="TMS"><ServerUrl>{url}/tiles/${{z}}/${{x}}/${{y}}.png</ServerUrl></Service>
      <DataWindow><UpperLeftX>-{edge}</UpperLeftX><UpperLeftY>{edge}</UpperLeftY>
        <LowerRightX>{edge}</LowerRightX><LowerRightY>-{edge}</LowerRightY><YOrigin>top</YOrigin>
        <TileLevel>15</TileLevel><TileCountX>1</TileCountX><TileCountY>1</TileCountY></DataWindow>
      <Projection>EPSG:3857</Projection><BandsCount>4</BandsCount>
      <BlockSizeX>256</BlockSizeX><BlockSizeY>256</BlockSizeY></GDAL_WMS>"""
    colours = [
        bytes.fromhex(each["colour"][1:]) for each in server.get(f"{url}/legend").json()["entries"]
    ]
    assert [at(tiles, row, 45) for row in (34, 35)] == [[*colour, 255] for colour in colours]


def test_features_come_as_geojson_by_box_and_by_page(server, valley):
    factors = {"process": "factors", "inputs": {"dem": server.upload(valley.dem), "names": ["tpi"]}}
    inputs = {"factors": factors, "floods": server.upload(valley.floods), "max_floods": 50}
    link = server.execute("sample", inputs).json()["samples"]
    samples = gpd.read_file(io.BytesIO(server.get(link["href"]).content)).to_crs(4326)
    client, id = Features(server.url), collection(link).rpartition("/")[2]
    west, south, east, north = samples.total_bounds.tolist()
    east = (west + east) / 2
    found = client.collection_items(
        id, bbox=[west - 1, south - 1, east, north + 1], limit=7, label=1
    )
    expected = samples[(samples.geometry.x <= east) & (samples["label"] == 1)]
    assert (found["numberMatched"], len(found["features"])) == (len(expected), 7)
    first = client.collection_item(id, found["features"][0]["id"])
    assert first["geometry"] == json.loads(expected.to_json())["features"][0]["geometry"]
    for link in client.collection(id)["links"]:
        assert server.get(link["href"]).status_code == 200, link
