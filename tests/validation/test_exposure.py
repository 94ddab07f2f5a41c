import numpy as np
import pytest
import shapely

from overbank.api import InputError
from overbank_flood import exposure
from tests.support import cell_box, centre, features, raster, write_tif

CLASSES = raster([[5, 5, 5], [1, 1, 1], [1, 1, 1]])


def test_people_in_a_larger_cell_are_shared_out_and_not_repeated(tmp_path):
    people = write_tif(tmp_path / "people.tif", np.int16([[90]]), cell=90)
    table = exposure(CLASSES, layers={"people": people}).table
    assert table["class"].tolist() == [1, 5]
    assert table["people"].tolist() == pytest.approx([60, 30])
    assert table["area_km2"].tolist() == pytest.approx([0.0054, 0.0027])


def test_zones_may_overlap_and_layers_keep_their_kind():
    zones = features(cell_box(0, 0, 3, 1), cell_box(0, 0, 2, 3), name=["West", "North"], id=[7, 8])
    layers = {
        "schools": features(centre(0, 0), centre(0, 2), centre(2, 0), title=[*"abc"]),
        "rain": raster(np.arange(9).reshape(3, 3)),
        "use": features(cell_box(0, 0, 3, 2), cell_box(0, 2, 3, 3), use=["crops", "town"]),
    }
    table = exposure(CLASSES, zones=zones.to_crs(4326), layers=layers, continuous=["rain"]).table
    assert table["zone"].tolist() == ["West", "West", "North", "North"]
    assert table["schools"].tolist() == [1, 1, 0, 2]
    assert table["rain_mean"].tolist() == pytest.approx([4.5, 0, 4, 1])
    assert (table["use_town_km2"] / 0.0009).tolist() == pytest.approx([0, 0, 1, 1])


@pytest.mark.parametrize("others", [{}, {"floors": [2, 3, 9]}, {"street": [*"aab"]}])
@pytest.mark.parametrize("reference", ["uprn", "osm_id", "llpg"])
def test_points_are_counted_whatever_their_references(tmp_path, reference, others):
    columns = {reference: 10**10 + np.arange(3), **others}
    points = features(centre(0, 0), centre(0, 2), centre(2, 0), **columns).to_crs(4326)
    table = points.assign(lon=points.geometry.x, lat=points.geometry.y).drop(columns="geometry")
    table.to_csv(path := tmp_path / "points.csv", index=False)
    assert exposure(CLASSES, layers={"addresses": path}).table["addresses"].tolist() == [1, 2]


def test_a_column_is_added_up_if_chosen_or_named_as_the_layer_or_alone(tmp_path):
    homes = features(centre(0, 0), centre(0, 2), centre(2, 0), id=[1, 2, 3], people=[2, 3, 9])
    homes.to_file(path := tmp_path / "homes.gpkg")
    layers = {"people": homes, "chosen": f"{path}#column=people", "alone": homes.drop(columns="id")}
    table = exposure(CLASSES, layers=layers).table
    assert [table[name].tolist() for name in layers] == [[9, 5]] * 3


def test_buildings_with_only_a_reference_are_counted():
    buildings = features(centre(0, 0).buffer(5), centre(0, 2).buffer(5), uprn=[71, 72])
    assert exposure(CLASSES, layers={"homes": buildings}).table["homes"].tolist() == [0, 2]


@pytest.mark.parametrize("crs", [32632, 4326])
def test_lines_are_measured(crs):
    down = shapely.LineString([centre(-3, 0), centre(2, 0)])
    slanting = shapely.LineString([centre(0, 1), centre(2, 2)])
    roads = features(down, slanting, lanes=[2, 4]).to_crs(crs)
    layers = {"roads": roads, "cost": roads.rename(columns={"lanes": "cost"})}
    table = exposure(CLASSES, layers=layers).table
    slant = np.hypot(0.06, 0.03)
    assert table["roads_km"].tolist() == pytest.approx([0.045 + slant * 3 / 4, 0.03 + slant / 4])
    assert table["cost"].tolist() == pytest.approx([2 * 0.3 + 3, 2 * 0.2 + 1])


def test_a_raster_of_zones_and_what_lies_off_the_map():
    classes, zones = raster([[5, np.nan], [1, 1]]), raster([[3, 9], [3, 9]])
    table = exposure(classes, zones=zones, layers={"people": raster([[1, 2], [4, 8]])}).table
    found = table.set_index(["zone", "name"])["people"]
    assert (found[3, "class 5"], found[9, "not mapped"], found.sum()) == (1, 2, 15)
    with pytest.raises(InputError, match="classes: it must hold whole class numbers"):
        exposure(raster([0.3]))
