import numpy as np
import pytest

from overbank_flood import flow, hand
from tests.support import raster


def test_a_mapped_river_passes_under_an_embankment_and_not_down_the_canal_beside_it():
    rows, columns = np.indices((60, 41))
    heights = 100 - 0.05 * rows + 0.1 * np.abs(columns - 20)
    heights[30:32, 10:24] += 8
    heights[:, 24] -= 1
    area = flow(raster(heights), water=raster(columns == 20)).area
    assert area[35, 20] > area[28, 20] > 0.3


def test_a_lake_far_below_its_rim_is_a_sink(caplog):
    out = np.hypot(*(np.indices((61, 61)) - 30))
    dem, lake = raster(100 + 2 * out), raster(out <= 2)
    assert hand(dem, water=lake).hand[30, 50] == 36
    assert flow(dem, water=lake).area[30, 30] == pytest.approx(61 * 61 * 0.03**2, rel=0.01)
    assert "ends in 1 lake, far below any way out" in caplog.text


def test_a_piece_of_river_in_a_dammed_gorge_is_no_sink():
    rows, columns = np.indices((200, 101))
    heights = 500 - 0.5 * rows + 15 * np.abs(columns - 50.0)
    heights[150] = np.maximum(heights[150], 450)
    water = raster((columns == 50) & (rows > 140) & (rows < 149))
    assert flow(raster(heights), water=water).area[-1, 50] == pytest.approx(18.18, abs=0.1)
