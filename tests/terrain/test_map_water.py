import numpy as np
import pytest
import rasterio
import rioxarray
from PIL import Image, ImageDraw, ImageFont

from overbank.api import InputError
from overbank_flood import water_from_map
from tests.support import shared, write_tif

BLUE = (60, 130, 200)


def sheet(ink, water=BLUE, size=18):
    """A simulated map with a lake, a pond, a river and their names; and where its water is."""
    image, truth = Image.new("RGB", (400, 300), (240, 235, 210)), Image.new("1", (400, 300))
    river = [(x, 200 + 15 * np.sin(x / 20)) for x in range(400)]
    for canvas, colour in ((ImageDraw.Draw(image), water), (ImageDraw.Draw(truth), 1)):
        canvas.ellipse((20, 20, 160, 90), fill=colour)
        canvas.ellipse((330, 130, 342, 140), fill=colour)
        canvas.line(river, fill=colour, width=2)
    for place, name in (((180, 40), "Little Heron Lake"), ((100, 240), "River Mill")):
        ImageDraw.Draw(image).text(place, name, fill=ink, font=ImageFont.load_default(size))
    return image, np.array(truth)


def saved(path, image):
    return write_tif(path, np.array(image).transpose(2, 0, 1))


@pytest.mark.parametrize("size", [14, 18, 26])
@pytest.mark.parametrize("water", [BLUE, (190, 220, 240)])
def test_lettering_is_not_water_even_in_the_waters_own_colour(tmp_path, water, size):
    image, truth = sheet(BLUE, water, size)
    found = water_from_map(saved(tmp_path / "map.tif", image)).water
    np.testing.assert_array_equal(found, truth)


def test_bounds_choose_another_colour(tmp_path):
    image, truth = sheet((0, 0, 0), water=(90, 160, 90))
    path = saved(tmp_path / "map.tif", image)
    with pytest.raises(InputError, match="map: nothing on it is blue"):
        water_from_map(path)
    found = water_from_map(path, lower=[80, 150, 80], upper=[100, 170, 100]).water
    np.testing.assert_array_equal(found, truth)


def test_a_palette_and_bands_in_memory_give_the_same(tmp_path):
    image, truth = sheet(BLUE)
    opened = rioxarray.open_rasterio(saved(tmp_path / "map.tif", image))
    np.testing.assert_array_equal(water_from_map(opened).water, truth)
    indexed = image.quantize(256)
    with rasterio.open(write_tif(tmp_path / "indexed.tif", np.array(indexed)), "r+") as file:
        file.write_colormap(
            1, dict(enumerate(map(tuple, np.reshape(indexed.getpalette(), (-1, 3)))))
        )
    np.testing.assert_array_equal(water_from_map(tmp_path / "indexed.tif").water, truth)


def test_a_real_map_keeps_its_lakes_and_loses_their_names():
    water = water_from_map(shared("maps/yosemite_rgb.tif")).water.to_numpy()
    # Model-labelled boxes around the names and inside the water.
    for name in (np.s_[20:62, 12:122], np.s_[150:192, 594:695], np.s_[645:682, 880:955]):
        assert not water[name].any()
    for lake in (np.s_[335:365, 700:745], np.s_[663:672, 858:866], np.s_[1108:1112, 314:320]):
        assert water[lake].all()
    assert water[600:800, 540:620].any(axis=1).mean() > 0.97
    with pytest.raises(InputError, match="nothing on it is blue"):
        water_from_map(shared("maps/cynthiana_sepia.tif"))
