"""A plain table of samples is trained on and scored as the same features would be."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from overbank.api import InputError
from overbank_flood import train


@pytest.fixture(scope="module")
def placed(samples):
    east, north = np.random.default_rng(1).random((2, len(samples))) * 20_000
    points = gpd.points_from_xy(500_000 + east, 5_600_000 + north, crs=32630)
    return gpd.GeoDataFrame(samples[["a", "b", "label"]], geometry=points)


def scores(samples):
    return train(samples, learner="logistic").scores


@pytest.mark.parametrize(
    ("x", "y", "crs", "options"),
    [
        ("lon", "lat", 4326, ""),
        ("Longitude (deg)", "Latitude (deg)", 4326, ""),
        ("easting", "northing", 32630, ""),
        ("E", "N", 32630, "#x=E&y=N&crs=EPSG:32630"),
    ],
)
def test_a_table_with_coordinates_is_scored_on_blocks(tmp_path, placed, x, y, crs, options):
    points = placed.to_crs(crs)
    table = pd.DataFrame(points.drop(columns="geometry"))
    table[[x, y]] = points.get_coordinates()
    table.to_csv(tmp_path / "samples.csv", index=False)
    expected = scores(points)
    assert expected["auc"] != expected["auc_random"]
    assert scores(f"{tmp_path}/samples.csv{options}") == expected
    assert options or scores(table) == expected


def test_blocks_are_the_same_across_the_antimeridian(placed):
    x, y = placed.to_crs(4326).get_coordinates().to_numpy().T
    table = pd.DataFrame(placed.drop(columns="geometry")).assign(lon=x, lat=y)
    moved = table.assign(lon=(x - np.median(x)) % 360 - 180)
    assert scores(moved)["block_size"] == scores(table)["block_size"]


def test_a_word_among_the_coordinates_is_named(samples):
    with pytest.raises(InputError, match="lon has 'about 3'"):
        scores(samples[:2].assign(lon=["2.5", "about 3"], lat=50))


def test_a_factor_whose_mark_is_in_doubt_is_asked_about(tmp_path):
    rows = (f"{label};0,{label}5;{1 + label}.200" for label in [0, 1] * 10)
    (tmp_path / "samples.csv").write_text("\n".join(["label;slope;rain", *rows]))
    with pytest.raises(InputError, match=r"rain has '1\.200'.*#decimal="):
        scores(tmp_path / "samples.csv")
