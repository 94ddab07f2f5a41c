"""OGC API - Tiles, as GDAL reads it."""

import shutil
import subprocess

import morecantile
import numpy as np
import pyproj
import pytest
import rasterio
from rasterio.transform import from_bounds, rowcol

from tests.server.test_collections import TO_DEGREES, collection, pixels
from tests.support import UTM, centre, require, write_tif

RELATIONS = "http://www.opengis.net/def/rel/ogc/1.0/"
# Four quarters, which meet after row 29 and column 49.
QUARTERS = np.float32(1 + 2 * (np.arange(70) >= 30)[:, np.newaxis] + (np.arange(90) >= 50))
CELLS = [(0, 0), (29, 49), (29, 50), (30, 49), (30, 50), (69, 89)]


@pytest.fixture(scope="module")
def url(server, tmp_path_factory):
    raster = server.upload(write_tif(tmp_path_factory.mktemp("tiles") / "grid.tif", QUARTERS))
    classes = server.execute("classify", {"raster": raster, "breaks": [1, 2, 3]}).json()["classes"]
    return collection(classes)


def href(document, relation):
    return next(each["href"] for each in document["links"] if each["rel"] == relation)


def tilesets(server, url):
    listed = server.get(href(server.get(url).json(), f"{RELATIONS}tilesets-map")).json()
    return [server.get(href(each, "self")).json() for each in listed["tilesets"]]


@pytest.mark.parametrize("options", [[], ["-oo", "API=TILES"]])
def test_gdal_opens_a_collection_with_every_cell_in_its_place(server, url, tmp_path, options):
    program = require(shutil.which("gdal_translate"), "GDAL's programs")
    command = [program, "-oo", "CACHE=NO", *options, f"OGCAPI:{url}", tmp_path / "read.tif"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    entries = server.get(f"{url}/legend").json()["entries"]
    colours = {each["value"]: [*bytes.fromhex(each["colour"][1:]), 255] for each in entries}
    with rasterio.open(tmp_path / "read.tif") as file:
        assert 2 * 70 <= file.height <= 5 * 70
        to_file = pyproj.Transformer.from_crs(UTM, file.crs, always_xy=True).transform
        found = file.sample([to_file(*centre(*cell).coords[0]) for cell in CELLS])
        assert [each.tolist() for each in found] == [colours[QUARTERS[cell]] for cell in CELLS]


def test_each_tileset_has_its_tiles_where_its_scheme_puts_them(server, url):
    schemes = server.get(href(server.get("/").json(), f"{RELATIONS}tiling-schemes")).json()
    entries = server.get(f"{url}/legend").json()["entries"]
    for entry, tileset in zip(schemes["tileMatrixSets"], tilesets(server, url), strict=True):
        scheme = morecantile.TileMatrixSet(**server.get(href(entry, "self")).json())
        assert (tileset["dataType"], tileset["tileMatrixSetURI"]) == ("map", scheme.uri)
        place = TO_DEGREES(*centre(30, 50).coords[0])
        x, y, z = scheme.tile(*place, int(tileset["tileMatrixSetLimits"][-1]["tileMatrix"]))
        found, finer, beyond = (
            server.get(href(tileset, "item").format(tileMatrix=z, tileRow=y, tileCol=x))
            for x, y, z in ((x, y, z), (x, y, z + 1), (x, 2**z, z))
        )
        within = from_bounds(*scheme.xy_bounds(x, y, z), 256, 256)
        colour = pixels(found)[rowcol(within, *scheme.xy(*place))]
        assert f"#{colour[:3].tobytes().hex()}" == entries[3]["colour"]
        assert (finer.status_code, beyond.status_code) == (404, 404)
    assert "ogcapi-tiles-1/1.0/conf/core" in server.get("/conformance").text


def test_a_stack_has_tilesets_for_each_layer(server, valley):
    inputs = {"dem": server.upload(valley.dem), "names": ["elevation", "slope"]}
    found = tilesets(server, collection(server.execute("factors", inputs).json()["factors"]))[::2]
    assert [each["title"] for each in found] == ["Elevation", "Slope"]
    x, y, z = morecantile.tms.get("WebMercatorQuad").tile(*TO_DEGREES(*centre(9, 9).coords[0]), 10)
    place = {"tileMatrix": z, "tileRow": y, "tileCol": x}
    first, second = (pixels(server.get(href(each, "item").format(**place))) for each in found)
    assert (first != second).any()


@pytest.mark.parametrize("path", ["tiles/0/0/0.png", "map"])
def test_a_picture_is_not_sent_in_a_format_that_was_ruled_out(server, url, path):
    statuses = {
        "image/jpeg": 406,
        "image/png; q=0, */*": 406,
        "image/jpeg, image/png;q=0.5": 200,
        "image/webp,image/*": 200,
        "": 200,
    }
    answers = {each: server.get(f"{url}/{path}", headers={"Accept": each}) for each in statuses}
    assert {each: answer.status_code for each, answer in answers.items()} == statuses
