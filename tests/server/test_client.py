"""overbank.client, and the command through it."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import overbank_flood
from overbank.api import InputError, OverbankError
from overbank.client import Client
from overbank.testing import valley as simulated_valley
from tests.host.test_tiled_files import cut_up
from tests.server.harness import free_port
from tests.support import centre, features, overbank, raster, read_tif, valleys


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


@pytest.mark.slow
def test_the_librarys_calls_give_the_librarys_values(client):
    land, sent = simulated_valley(), []
    client.http.event_hooks["request"] = [lambda request: sent.append(request.url.path)]

    def chain(library):
        factors = library.factors(land.dem, names=["slope", "hand"]).factors
        samples = library.sample(factors, land.floods).samples
        model, scores = library.train(samples, learner="logistic", parameters={"max_iter": 99})
        return factors, samples, model, scores, library.predict(model, factors).prediction

    there, here = chain(client), chain(overbank_flood)
    assert sent.count("/uploads") == 2
    assert not [path for path in sent if "/results/" in path]
    xr.testing.assert_equal(there[0].open(), here[0])
    samples = there[1].open()
    assert isinstance(samples, gpd.GeoDataFrame)
    np.testing.assert_array_equal(samples["slope"], here[1]["slope"])
    assert there[3] == here[3]
    xr.testing.assert_equal(there[4].open(), here[4])

    table = pd.DataFrame({"slope": [1.0, 9.0], "hand": [0.0, 20.0]})
    predicted = client.predict(here[2], table).prediction.open()
    expected = overbank_flood.predict(here[2], table).prediction
    np.testing.assert_allclose(predicted["prediction"], expected["prediction"], rtol=1e-6)


def test_a_shapefile_goes_with_its_sidecars_and_its_options(client, valley, tmp_path):
    rivers = features(*(centre(row, 25, cell=100) for row in range(100)))
    rivers.to_file(tmp_path / "rivers.shp")
    (tmp_path / "rivers.prj").unlink()
    with pytest.raises(InputError, match=r"^water: rivers\.shp has no coordinate"):
        client.hand(valley.dem, water=tmp_path / "rivers.shp")
    there = client.hand(valley.dem, water=f"{tmp_path}/rivers.shp#crs=EPSG:32632").hand
    xr.testing.assert_equal(there.open(), overbank_flood.hand(valley.dem, water=rivers).hand)


def test_errors_are_the_librarys_own(client, gates):
    with pytest.raises(InputError, match=r"^dem: there is no file"):
        client.hand("absent.tif")
    with pytest.raises(InputError, match="did you mean pause"):
        client.echo("a", puase=1)
    with pytest.raises(AttributeError, match="did you mean study"):
        client.stduy()
    (job := client.submit("misbehave", **gates[0].inputs)).dismiss()
    with pytest.raises(OverbankError, match="Dismissed"):
        job.wait()
    with pytest.raises(OverbankError, match="cannot be reached"):
        Client(f"http://127.0.0.1:{free_port()}").processes()


@pytest.mark.slow
def test_the_command_writes_the_same_folder_from_a_server(server, valley, tmp_path):
    arguments = (
        "factors",
        "--dem",
        valley.dem,
        "--names",
        "hand",
        "--layers",
        f"wet={valley.floods}",
    )
    runs = {"here": arguments, "there": (*arguments, "--server", server.url)}
    found = {}
    for name, each in runs.items():
        result = overbank("run", *each, "--out", tmp_path / name)
        assert (result.returncode, "Note: " in result.stderr) == (0, True), result.stderr
        found[name] = sorted(
            path.relative_to(tmp_path / name) for path in (tmp_path / name).rglob("*")
        )
    assert found["here"] == found["there"]
    np.testing.assert_array_equal(
        *(read_tif(tmp_path / name / "factors/hand.tif") for name in runs)
    )

    only_there = "--server", server.url, "add", "--first", 2, "--second", 3, "--out", tmp_path
    assert overbank("run", *only_there).returncode == 0
    assert (tmp_path / "cells.json").read_text() == "5\n"


def test_a_folder_of_tiles_is_uploaded_or_read_where_it_lies(server, client):
    heights = valleys(40, 50)[0]
    folder = cut_up(server.folder / "open/tiles", heights, 20, 25)
    expected = overbank_flood.flow(raster(heights)).filled
    for dem in (folder, {"href": folder.as_uri()}):
        np.testing.assert_array_equal(client.flow(dem).filled.open(), expected)
