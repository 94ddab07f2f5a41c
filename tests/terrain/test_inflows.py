import numpy as np
import pytest

from overbank.api import InputError
from overbank_flood import factors, flow, hand, watersheds
from tests.support import centre, features, raster, shared

ROWS, COLUMNS = np.indices((200, 101))
CELL_KM2 = 0.03**2


def valley(gradient=0.0005, bridge=0):
    """A simulated river that enters at the top of column 50, and leaves at the bottom."""
    heights = 50 - 30 * gradient * ROWS + 0.5 * np.abs(COLUMNS - 50)
    heights[20] = np.maximum(heights[20], 50 + bridge * bool(bridge) - 50 * (not bridge))
    return raster(heights)


def inflow(row=0, column=50, area=500.0):
    return features(centre(row, column), area_km2=[area])


@pytest.mark.parametrize("bridge", [0, 6])
@pytest.mark.parametrize("place", [(0, 50), (0, 53), (-20, 49)], ids=["on", "beside", "beyond"])
def test_an_inflow_is_carried_down_to_the_outlet(place, bridge):
    area = flow(valley(bridge=bridge), inflows=inflow(*place)).area
    assert area[0, 50] == pytest.approx(500)
    assert area[-1, 50] == pytest.approx(500 + ROWS.size * CELL_KM2, abs=0.1 + bool(bridge))


def test_every_routing_process_takes_inflows_and_then_guesses_nothing(caplog):
    dem, given = valley(), {"inflows": inflow()}
    assert hand(dem, stream_area=100, **given).streams[:, 50].all()
    assert factors(dem, names=["hand_125km2"], **given).factors["hand_125km2"][5, 54] == 2
    gauge = features(centre(199, 50))
    assert watersheds(dem, gauge, **given).watersheds["area_km2"][0] > 517
    assert "inflows" not in caplog.text


def test_a_raster_of_upstream_areas_gives_the_entries_and_not_the_exits():
    upstream = np.where(COLUMNS == 50, 800 + 0.1 * ROWS, 0.01)
    area = flow(valley(), inflows=raster(upstream)).area
    assert area[0, 50] == 800
    assert area[-1, 50] == pytest.approx(800 + ROWS.size * CELL_KM2, abs=0.1)


def test_beiras_true_areas_reach_the_coast():
    case = shared("beira")
    area = flow(case / "dem.tif", inflows=case / "upstream_km2.tif").area
    assert area[724, :400].max() > 28_000  # the Buzi, as MERIT Hydro has it
    assert 27_000 < area[500].max() < 34_000  # the Pungwe


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (features(centre(0, 50), size=[3]), "need a column area_km2; their columns are size"),
        (inflow(area=-1), "must hold areas"),
        (inflow(area=5e8), "in km², not m²"),
        (inflow(row=-500), "point 1 is over 2 km from"),
    ],
)
def test_doubtful_inflows_are_refused(given, cause):
    with pytest.raises(InputError, match=f"inflows: .*{cause}"):
        flow(valley(), inflows=given)


@pytest.mark.parametrize("bridge", [0, 6])
def test_an_entering_river_is_noticed_and_taken_to_be_large(caplog, bridge):
    dem, names = valley(bridge=bridge), ["floodplain_index", "main_river_area", "accumulation"]
    guessed = factors(dem, names=names).factors.isel(y=5, x=50)
    assert "a river seems to enter across its edge" in caplog.text
    assert "Give inflows" in caplog.text
    brook = factors(dem, names=names, inflows=inflow(area=0)).factors.isel(y=5, x=50)
    assert guessed["accumulation"] < 2
    assert guessed["main_river_area"] >= 128
    assert guessed["floodplain_index"] > 1.3 * brook["floodplain_index"]
    assert hand(dem).streams[0, 50] == 1


def test_a_steep_valley_head_is_no_river(caplog):
    flow(valley(gradient=0.05))
    assert "enter" not in caplog.text


@pytest.mark.parametrize("case", ["york", "muncy", "houston", "calgary", "tyne", "beira"])
def test_the_real_rivers_that_enter_are_noticed(caplog, case):
    flow(shared(f"{case}/dem.tif"))
    assert " to enter across its edge" in caplog.text
