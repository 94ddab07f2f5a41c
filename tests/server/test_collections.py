"""Results as collections, read by programs that we did not write where there is one."""

import io
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import geopandas as gpd
import morecantile
import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
from affine import Affine
from owslib.ogcapi.coverages import Coverages
from owslib.ogcapi.features import Features
from PIL import Image

from overbank import formats
from overbank.api.legend import Legend
from overbank.core.types import RASTER
from overbank.server.collections import rendering
from tests.server.harness import Server
from tests.support import NORTH, UTM, WEST, centre, raster, read_tif, require, write_tif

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
        *("coverage?subset=Lat(60:*)", "coverage?subset=Lon(*:0)", "map?height=0"),
        *(
            pytest.param(path.format("9" * 400), id=path)
            for path in ("map?width={}", "tiles/{}/0/0.png", "coverage?subset=x(0:{})")
        ),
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


def cut(server, url, **query):
    answer = server.get(f"{url}/coverage", params=query).raise_for_status()
    return read_tif(io.BytesIO(answer.content))


def published(server, path):
    return collection(
        server.execute("echo", {"text": "", "image": server.upload(path)}).json()["image"]
    )


def test_a_wide_box_cuts_a_coverage_as_a_narrow_one_does(server, made):
    url, (_, latitude) = collection(made[0]), TO_DEGREES(*centre(30, 45).coords[0])
    np.testing.assert_array_equal(cut(server, url, bbox="-180,-90,180,90"), NUMBERED)
    np.testing.assert_array_equal(cut(server, url, bbox="170,-90,20,90"), NUMBERED)
    world = {"bbox": "-2e7,-2e7,2e7,2e7", "bbox-crs": "EPSG:3857"}
    np.testing.assert_array_equal(cut(server, url, **world), NUMBERED)
    for reach in (0.1, 3, 60):
        part = cut(server, url, bbox=f"{9 - reach},{latitude},{9 + reach},80")
        np.testing.assert_array_equal(part, NUMBERED[:31])
    np.testing.assert_array_equal(cut(server, url, subset=f"Lat({latitude}:*)"), NUMBERED[:31])
    part = cut(server, url, subset=f"Lat(*:{latitude}),x(*:{WEST + 60})")
    np.testing.assert_array_equal(part, NUMBERED[30:, :2])


def test_a_box_in_epsg_4326_gives_latitude_first(server, made):
    url = collection(made[0])
    west, south = TO_DEGREES(*centre(12, 20).coords[0])
    east, north = TO_DEGREES(*centre(10, 23).coords[0])
    query = {"bbox": f"{south},{west},{north},{east}", "bbox-crs": "EPSG:4326"}
    np.testing.assert_array_equal(cut(server, url, **query), NUMBERED[10:13, 20:24])
    drawn = server.get(f"{url}/map", params=query | {"width": 20, "crs": "EPSG:4326"})
    assert pixels(drawn)[..., 3].all()
    corners = list(map(float, drawn.headers["content-bbox"].split(",")))
    assert corners == pytest.approx([south, west, north, east])


@pytest.mark.parametrize(("own_west", "west"), [(179.98, 179.98), (265, -95), (-95, 265)])
def test_longitudes_wrap_in_coverages_maps_and_tiles(server, tmp_path, own_west, west):
    place = {"crs": "EPSG:4326", "transform": Affine(0.01, 0, own_west, 0, -0.01, 10)}
    url = published(server, write_tif(tmp_path / "a.tif", NUMBERED[:4, :4], **place))
    third = (west + 0.025 + 180) % 360 - 180
    box = f"{west + 0.015},9.995,{third},9.999"
    assert cut(server, url, bbox=box).tolist() == [[1, 2]]
    assert cut(server, url, subset=f"Lon({third}:*),Lat(9.995)").tolist() == [[2, 3]]
    assert cut(server, url, bbox="-180,-90,180,90").shape == (4, 4)
    for query in ({"bbox": box}, {}):
        assert pixels(server.get(f"{url}/map", params=query | {"width": 8}))[..., 3].all()
    x, y, z = morecantile.tms.get("WebMercatorQuad").tile(third, 9.98, 17)
    assert pixels(server.get(f"{url}/tiles/{z}/{x}/{y}.png"))[..., 3].all()


def test_a_projected_grid_across_the_antimeridian_is_cut_and_drawn(server, tmp_path):
    place = {"crs": "EPSG:32601", "transform": Affine(100, 0, 166_000 - 4500, 0, -100, 7000)}
    url = published(server, write_tif(tmp_path / "a.tif", NUMBERED, **place))
    assert cut(server, url, bbox="170,-90,-170,90").shape == (70, 90)
    assert cut(server, url, bbox="-180,-90,-170,90").shape == (70, 45)
    assert pixels(server.get(f"{url}/map?width=90"))[5:-5, 5:-5, 3].all()


def test_our_own_coverage_serves_as_an_input(server, made):
    url = collection(made[0]) + "/coverage"
    for end, expected in (("", NUMBERED), (f"?subset=x(*:{WEST + 60})", NUMBERED[:, :2])):
        image = server.execute("echo", {"text": "", "image": {"href": url + end}}).json()["image"]
        np.testing.assert_array_equal(cut(server, collection(image)), expected)
    refused = server.execute("echo", {"text": "", "image": {"href": f"{url}?bbox=0,0,1,1"}})
    assert (refused.status_code, refused.json()["input"]) == (400, "image")


@pytest.fixture(scope="module")
def samples(server, valley):
    """A collection of 2,160 features."""
    factors = {"process": "factors", "inputs": {"dem": server.upload(valley.dem), "names": ["tpi"]}}
    inputs = {"factors": factors, "floods": server.upload(valley.floods), "max_floods": 1080}
    return collection(server.execute("sample", inputs | {"ratio": 1}).json()["samples"])


def test_gdal_reads_every_page_of_the_features(server, samples):
    assert pyogrio.read_dataframe(f"OAPIF:{samples}")["label"].value_counts().tolist() == [1080] * 2
    page = server.get(f"{samples}/items?crs=http://www.opengis.net/def/crs/OGC/1.3/CRS84")
    assert (len(page.json()["features"]), "CRS84" in page.headers["content-crs"]) == (1000, True)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("bbox=170,-90,-170,90", 0),
        ("bbox=170,-90,20,90", 2160),
        ("bbox=360,-90,380,90", 2160),
        ("bbox=8,49,0,10,51,100", 2160),
        ("bbox=49,8,51,10&bbox-crs=EPSG:4326", 2160),
    ],
)
def test_a_box_of_features_wraps_and_has_its_own_axis_order(server, samples, query, count):
    assert server.get(f"{samples}/items?{query}").json()["numberMatched"] == count


@pytest.mark.parametrize(
    "query", ["properties=label,label", "offset={}", "bbox=0,0,1,{}", "crs=EPSG:27700"]
)
def test_features_that_cannot_be_given_are_refused(server, samples, query):
    assert server.get(f"{samples}/items?{query.format('9' * 400)}").status_code == 400


@pytest.mark.parametrize(("side", "tiled"), [(5, False), (1105, False), (1105, True)])
def test_an_overlay_is_drawn_as_an_outline(tmp_path, side, tiled):
    marked = raster(np.zeros((side, side)), cell=150 / side, kind="categorical", role="overlay")
    marked[side // 2 + (side > 5), side // 2] = 1
    formats.write(marked, RASTER, tmp_path / "a.tif")
    picture = rendering.Picture(tmp_path / "a.tif", Legend.of(marked), "overlay", tiled)
    box, crs = (WEST, NORTH - 150, WEST + 150, NORTH), rasterio.CRS.from_user_input(UTM)
    drawn = np.asarray(Image.open(io.BytesIO(rendering.render_png(picture, box, crs, 5, 5))))
    assert np.argwhere(drawn[..., 3]).tolist() == [[1, 2], [2, 1], [2, 3], [3, 2]]


@pytest.mark.slow
def test_the_largest_maps_take_bounded_memory_however_many_are_asked_for(tmp_path):
    def peak_mb():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    with Server(tmp_path, workers=1) as server, ThreadPoolExecutor(8) as threads:
        url = published(server, write_tif(tmp_path / "a.tif", NUMBERED))
        server.get(f"{url}/map?width=10")
        before = peak_mb()
        answers = threads.map(server.get, [f"{url}/map?width=4096&height=4096"] * 8)
        assert [answer.status_code for answer in answers] == [200] * 8
        print(f"The server grew by {peak_mb() - before:.0f} MB.")
        assert peak_mb() - before < 500
