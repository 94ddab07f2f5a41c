"""A CRS for which GeoTIFF has no keys is kept, from the command and from a server."""

import io
import zipfile

import numpy as np
import pyogrio
import pytest
import rasterio
from affine import Affine
from PIL import Image

import overbank_flood as flood
from tests.host.test_raster_round_trips import PLACES
from tests.support import overbank, raster, valleys, write_tif

pytestmark = pytest.mark.slow
unusual = pytest.mark.parametrize("place", ["3d", "equal_earth", "rotated_pole"])


def dem_in(folder, place):
    """GDAL puts the CRS in a second file, so the two are zipped."""
    crs, cell, west, north = PLACES[place]
    transform = Affine(cell, 0, west, 0, -cell, north)
    write_tif(folder / "dem.tif", valleys()[0], crs=crs, transform=transform)
    with zipfile.ZipFile(path := folder / "dem.zip", "w") as archive:
        for name in ("dem.tif", "dem.tif.aux.xml"):
            archive.write(folder / name, name)
    return path


def is_in(place, content):
    with rasterio.open(io.BytesIO(content)) as file:
        return PLACES[place][0].equals(file.crs, ignore_axis_order=True)


@unusual
def test_from_the_command(tmp_path, place):
    overbank("run", "hand", "--dem", dem_in(tmp_path, place), "--out", tmp_path / "out", check=True)
    assert is_in(place, (tmp_path / "out" / "hand.tif").read_bytes())


@unusual
def test_from_a_server(server, tmp_path, place):
    done = server.execute("hand", {"dem": server.upload(dem_in(tmp_path, place))})
    job = done.raise_for_status().links["monitor"]["url"]
    assert is_in(place, server.get(f"{job}/results/hand").content)
    assert is_in(
        place, zipfile.ZipFile(io.BytesIO(server.get(f"{job}/bundle").content)).read("hand.tif")
    )
    [collection] = [
        each["id"]
        for each in server.get("/collections", params={"limit": 1000}).json()["collections"]
        if job[-36:] in each["id"] and each["id"].endswith("hand")
    ]
    picture = Image.open(io.BytesIO(server.get(f"/collections/{collection}/map").content))
    assert np.asarray(picture)[..., 3].mean() > 100


@unusual
def test_a_whole_study(tmp_path, place):
    crs, cell, west, north = PLACES[place]
    dem, floods = (raster(each, cell, crs, west, north) for each in valleys())
    flood.study(dem, floods).save(tmp_path)
    assert all(is_in(place, path.read_bytes()) for path in tmp_path.glob("*.tif"))
    for name in ("polygons", "samples"):
        assert crs.equals(
            pyogrio.read_info(tmp_path / f"{name}.gpkg")["crs"], ignore_axis_order=True
        )
