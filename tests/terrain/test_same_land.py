"""The same simulated land, however it is written down, gives the same factors."""

from itertools import pairwise

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from overbank.api.grid import Grid
from overbank_flood import factors
from tests.support import UTM, WEST, features, raster, write_tif

LOCAL = ["elevation", "slope", "curvature", "tri"]
NAMES = [*LOCAL, "aspect", "hand", "twi", "river_distance"]
SEEDS = st.integers(0, 1000)

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NodataShadowWarning")
few = settings(max_examples=20)


def land(seed):
    """Whole metres, which every type holds exactly."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(24, 30)), 2)
    return np.float32(np.rint(400 + 200 * noise))


def assert_same(found, expected, names=NAMES, tolerance=1e-4, **inputs):
    one, other = (
        factors(dem, names=names, stream_area=0.02, **inputs).factors for dem in (found, expected)
    )
    assert list(one) == list(other)
    for name in one:
        np.testing.assert_allclose(one[name], other[name], tolerance, tolerance, err_msg=name)


@few
@given(
    SEEDS,
    st.sampled_from(
        [("ft NAVD88", 0.3048), ("mm", 0.001), ("centimetres", 0.01), ("m below MSL", -1)]
    ),
)
def test_in_another_unit_of_height(seed, unit):
    """Rounding would break the ties of whole metres at random, so this land has none."""
    heights = land(seed) + np.random.default_rng(seed).permutation(720).reshape(24, 30) / 720
    assert_same(raster(heights / unit[1], units=unit[0]), raster(heights), [*LOCAL, "hand"], 1e-3)


@few
@given(
    SEEDS,
    st.sampled_from(["tag", "untagged", "mask", "alpha", "zeros"]),
    st.sampled_from([-9999, -32768, 9999]),
    st.sampled_from(["int16", "float32"]),
)
def test_with_another_mark_for_no_data(tmp_path_factory, seed, way, fill, dtype):
    heights, known = land(seed), np.ones((24, 30), bool)
    known[: 1 + seed % 5] = known[:, 29 - seed % 3 :] = False
    values = np.where(known, heights, fill if way in ("tag", "untagged") else 0).astype(dtype)
    bands = np.stack([values, 255 * known]).astype(dtype) if way == "alpha" else values
    path = tmp_path_factory.mktemp("land") / "dem.tif"
    write_tif(path, bands, nodata=fill if way == "tag" else None, alpha="yes")
    if way == "mask":
        with rasterio.open(path, "r+") as file:
            file.write_mask(known)
    assert_same(path, raster(np.where(known, heights, np.nan)))


@few
@given(
    SEEDS,
    st.sets(st.integers(1, 23), max_size=2),
    st.sets(st.integers(1, 29), max_size=2),
    st.integers(0, 2),
    st.randoms(),
)
def test_in_tiles(seed, rows, columns, overlap, random):
    whole = raster(land(seed))
    tiles = [
        whole[top : bottom + overlap, left : right + overlap].assign_attrs(
            units=random.choice(["m", "metre", ""])
        )
        for top, bottom in pairwise([0, *sorted(rows), 24])
        for left, right in pairwise([0, *sorted(columns), 30])
    ]
    random.shuffle(tiles)
    assert_same(tiles, whole)


@few
@given(SEEDS, st.sampled_from([-179.99, -95, -0.005, 179.995]), st.booleans())
def test_with_longitudes_counted_another_way(seed, west, moved_river):
    other = west + (360 if west < 0 else -360)
    start = other if moved_river else west
    river = shapely.LineString([(start - 0.1, 39.9969), (start + 0.1, 39.9959)])
    rain = raster(np.add.outer(np.arange(9), np.arange(9)), 0.01, 4326, start - 0.04, 40.04)
    dems = (raster(land(seed), 0.0003, 4326, each, 40) for each in (other, west))
    assert_same(*dems, water=features(river, crs=4326), layers={"rain": rain})


@few
@given(SEEDS)
@example(223)
def test_on_a_grid_in_feet(seed):
    feet = "+proj=utm +zone=32 +datum=WGS84 +units=ft"
    north = Grid.of(raster([0])).transform.f
    dem = raster(land(seed), 30 / 0.3048, feet, WEST / 0.3048, north / 0.3048, units="m")
    assert_same(dem, raster(land(seed), crs=UTM))


@few
@given(st.floats(0, 360), st.floats(0.02, 0.5), st.sampled_from([4326, 3857, 32735, 2053, 6933]))
def test_in_another_crs(bearing, gradient, crs):
    """A plane in South Africa, whose own grid counts west and south."""
    cell = 0.0003 if crs == 4326 else 30
    corner = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(29, -26)
    dem = raster(np.zeros((9, 9)), cell, crs, *corner)
    local = "+proj=aeqd +lon_0=29 +lat_0=-26 +datum=WGS84"
    to_local = pyproj.Transformer.from_crs(crs, local, always_xy=True)
    east, north = to_local.transform(*np.meshgrid(dem.x, dem.y))
    along = east * np.sin(np.radians(bearing)) + north * np.cos(np.radians(bearing))
    plane = dem.copy(data=np.float32(500 - gradient * along))
    found = factors(plane, names=["slope", "aspect"]).factors
    np.testing.assert_allclose(found["slope"], np.degrees(np.arctan(gradient)), rtol=0.005)
    # UTM's grid north is 0.9° from true north here.
    np.testing.assert_allclose((found["aspect"] - bearing + 180) % 360, 180, atol=1)
