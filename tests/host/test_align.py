"""What is put on a grid is what GDAL gives for the whole of it, however the grid is tiled."""

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize
from rasterio.warp import Resampling, reproject

from overbank.api import InputError
from overbank.api.align import resample
from overbank.api.grid import Grid
from overbank.api.masks import marks, mask, touched
from overbank.api.tiles import from_windows, is_tiled
from tests.support import NORTH, WEST, centre, features, in_tiles, raster, tiled

# This is two blocks by three, and the last of each are narrow.
LAND = raster(np.zeros((530, 1030)))
GRID = Grid.of(LAND)
SMALL = raster(np.zeros((20, 30)))


def in_any_tiles(make, land, seed):
    """Return `make(like)` as one tile, having checked that other tiles give the same."""
    expected, longest = make(None), max(land.shape)
    with in_tiles(int(np.random.default_rng(seed).integers(longest // 4, longest // 2))):
        found = make(tiled(land.to_numpy()))
        assert is_tiled(found)
        assert not is_tiled(expected)
        np.testing.assert_array_equal(np.asarray(found.astype(found.dtype)), expected, strict=True)
    return expected


def blob(random, points):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radii = random.uniform(3000, 9000) * random.uniform(0.8, 1, points)
    middle = shapely.get_coordinates(centre(*random.uniform(0, GRID.shape)))
    return shapely.Polygon(middle + (radii * [np.cos(angles), np.sin(angles)]).T)


@pytest.mark.parametrize("seed", range(3))
def test_shapes_mark_the_cells_that_gdal_marks(seed):
    random = np.random.default_rng(seed)
    hollow = blob(random, 900)
    areas = [blob(random, 9), hollow - hollow.centroid.buffer(1500), blob(random, 600)]
    thin = [blob(random, 700).exterior, blob(random, 5).exterior, centre(511.7, 512.2)]
    found = in_any_tiles(lambda like: touched(features(*areas, *thin), GRID, like), LAND, seed)
    expected = rasterize(areas, GRID.shape, transform=GRID.transform)
    rasterize(thin, out=expected, transform=GRID.transform, all_touched=True)
    np.testing.assert_array_equal(found, expected)


def test_a_polygon_between_the_centres_marks_a_cell_unless_a_neighbour_is_marked():
    slipping = [centre(row + 0.45, 511.45).buffer(17) for row in (100, 200)]
    shapes = features(*slipping, centre(201, 512))
    found = in_any_tiles(lambda like: touched(shapes, GRID, like), LAND, 0)
    assert np.argwhere(found).tolist() == [[100, 511], [201, 512]]


@pytest.mark.parametrize(
    ("quantity", "cell", "method"),
    [
        ("continuous", 70, "bilinear"),
        ("continuous", 21, "average"),
        ("categorical", 70, "nearest"),
        ("count", 700, "sum"),
    ],
)
def test_a_raster_is_resampled_as_gdal_would_with_no_seams(quantity, cell, method):
    values = np.random.default_rng(0).random((15_900 // cell, 20_000 // cell), np.float32)
    values[5:9, 20:24] = np.nan
    source = raster(values, cell, west=WEST + 11, north=NORTH - 7)
    found = in_any_tiles(lambda like: resample("a", tiled(source), GRID, quantity, like), LAND, 1)
    expected = np.full(GRID.shape, np.nan, np.float32)
    places = {"src_transform": Grid.of(source).transform, "dst_transform": GRID.transform}
    places |= {"src_crs": GRID.crs, "dst_crs": GRID.crs, "src_nodata": np.nan, "dst_nodata": np.nan}
    reproject(values, expected, resampling=Resampling[method], **places)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_counts_from_another_crs_keep_their_total():
    people = np.random.default_rng(0).random((50, 150))
    source = raster(people, 0.002, 4326, west=9.05, north=49.99)
    found = in_any_tiles(lambda like: resample("a", source, GRID, "count", like), LAND, 2)
    assert np.nansum(found, dtype=float) == pytest.approx(people.sum(), rel=1e-6)


@pytest.mark.parametrize("cell", [100, 700, 14_000, 70_000])
def test_even_counts_stay_even_in_the_narrowest_block(cell):
    people = np.full((90_000 // cell,) * 2, (cell / 30) ** 2)
    source = raster(people, cell, west=WEST - 1011, north=NORTH + 777)
    found = resample("a", source, GRID.part(slice(0, 513), slice(0, 513)), "count")
    np.testing.assert_allclose(found, 1, rtol=1e-5)


def test_only_the_cells_either_side_of_the_antimeridian_are_read():
    def longitudes(window):
        rows, columns = np.mgrid[window]
        assert rows.size < 1000
        return np.float32((columns + 0.5) / 100 + 180) % 360

    corner = Grid.of(raster([0], 0.01, 4326, -180, 90))
    shape = (18_000, 36_000)
    earth = Grid(corner.crs, corner.transform, shape).raster(from_windows(longitudes, shape, "f4"))
    land = raster(np.zeros((20, 30)), 0.004, 4326, 179.95, -17)
    found = in_any_tiles(
        lambda like: resample("a", earth, Grid.of(land), "continuous", like), land, 3
    )
    np.testing.assert_allclose(found[7], land.x, atol=1e-4)


@pytest.mark.parametrize("cell", [7, 30, 50])
@pytest.mark.parametrize("read", [mask, marks])
def test_a_raster_marks_the_same_cells_in_any_tiles(read, cell):
    values = np.zeros((600 // cell, 900 // cell))
    values[105 // cell], values[300 // cell :, 9:], values[:2, :2] = 255, 255, np.nan
    source, grid = raster(values, cell), Grid.of(SMALL)
    found = in_any_tiles(lambda like: read("a", tiled(source), grid, print, like), SMALL, cell)
    np.testing.assert_array_equal(found, read("a", source, grid, print))
    assert (found[3, 5], found[19, 29], found[19, 0]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("corners", "message"),
    [((1, 2), "values start 0, 1, 2"), ((-1, 0), "start -1, 0"), ((0, np.nan), "marks no cell")],
)
def test_a_mask_is_checked_across_its_tiles(corners, message):
    values = np.zeros(SMALL.shape)
    values[0, 0], values[-1, -1] = corners
    with in_tiles(8), pytest.raises(InputError, match=message):
        mask("area", tiled(raster(values)), Grid.of(SMALL), print, tiled(values))
