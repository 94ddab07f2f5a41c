"""Default maps of real places, where a good score once hid a bad map."""

import numpy as np
import pytest
import shapely
from scipy.ndimage import distance_transform_edt

from benchmarks.cases import NAMES, Case, read
from benchmarks.surroundings import coarsened, compared_windows
from overbank_flood import (
    assess,
    classify,
    event_study,
    factors,
    flow,
    predict,
    sample,
    study,
    train,
    validate,
)
from overbank_flood.modelling.flood_classes import ANCHORED_BREAKS
from overbank_flood.studies.recipes import BACKGROUND
from tests.support import features, read_tif, shared

pytestmark = pytest.mark.slow


def case(name):
    return Case(shared(name))


def classes_of(*given, **inputs):
    return study(*given, draws=0, **inputs).classes.to_numpy()


def points(place, *cells):

    x, y = place.grid.centres(*np.transpose(cells))
    return features(*shapely.points(x, y), crs=place.grid.crs)


@pytest.fixture(scope="module")
def muncy():
    place = case("muncy")
    return study(place.dem, place.floods, draws=0)


@pytest.fixture(scope="module")
def lincolnshire():
    place = case("lincolnshire")
    return study(place.dem, place.floods, draws=0)


def test_beiras_riverside_is_rated_no_lower_than_the_land_beyond_and_its_port_stays_high():
    beira = case("beira")
    classes = classes_of(beira.dem, beira.floods)
    rivers = read_tif(beira.folder / "upstream_km2.tif") > 10_000
    km = distance_transform_edt(~rivers, beira.grid.spacing) / 1000
    flooded = (beira.extent == 1) & (classes <= 5)
    # The rivers run on ridges of their own silt, so land is compared with land as high.
    likes = [flooded & (np.floor(beira.dem.to_numpy()) == metres) for metres in range(2, 9)]
    near, far = (
        np.array([classes[like & band].mean() for like in likes])
        for band in (km < 2, (km > 3) & (km < 6))
    )
    assert near.mean() >= far.mean()
    assert (near > far - 0.25).all()
    built = read(beira.folder / "landcover.tif").rio.reproject_match(beira.dem).to_numpy() == 50
    port = built & (beira.dem.to_numpy() < 5) & (classes <= 5)
    assert np.mean(classes[port] >= 4) > 0.95


def test_houston_has_the_shapes_of_its_land_and_no_sea():
    houston = case("houston")
    heights = houston.dem.to_numpy()
    low = np.unravel_index(heights.argmin(), heights.shape)
    result = study(
        houston.dem, assets=points(houston, low, houston.grid.cell_at(-95.29724, 29.67119))
    )
    classes = result.classes.to_numpy()
    assert classes[heights > 11].max() <= 3
    # The contours of the map are those of the ground.
    for code in (4, 5):
        assert (
            np.mean((classes >= code) == (heights < np.quantile(heights, np.mean(classes >= code))))
            > 0.99
        )
    assert not result.assets["reason"].str.contains("sea").any()


def test_the_edge_of_an_inland_cut_is_no_shore():
    whole, window = case("lincolnshire"), np.s_[1150:1600, 500:950]
    cut = whole.dem[window]
    homes = points(whole, *((1599, column) for column in range(520, 950, 40)))
    result = study(cut, assets=homes)
    assert not result.assets["reason"].str.contains("close to the sea").any()
    assert "hangs on it" in result.scores["summary"]
    expected = classes_of(whole.dem)[window]
    for wider in (whole.dem, coarsened(whole.dem, 2)):
        assert np.mean(classes_of(cut, surroundings=wider) != expected) < 0.05


@pytest.mark.parametrize("drawing", ["bed", "no data"])
def test_essex_has_the_same_classes_however_its_sea_is_drawn(drawing):
    dem = case("essex").dem
    before, heights = classes_of(dem), dem.to_numpy()
    sea = before > 5
    noise = np.random.default_rng(0).normal(0, 0.1, sea.shape)
    bed = np.maximum(heights - 0.25 * distance_transform_edt(sea), -25) + noise
    drawn = np.where(sea, bed if drawing == "bed" else np.nan, heights).astype(np.float32)
    result = study(dem.copy(data=drawn))
    after, land = result.classes.to_numpy(), ~sea & (heights >= 0)
    assert np.mean(after[sea] > 5) > 0.99
    assert np.mean(after[land] != before[land]) < 0.05
    assert any("join the ocean" in note for note in result.scores["notes"])


def test_muncys_floodplain_follows_the_size_of_its_river():
    place = case("muncy")
    entry = points(place, (94, 0)).assign(area_km2=16_000)
    given, guessed = study(place.dem, inflows=entry), study(place.dem)
    often = read_tif(place.folder / "depth_10y.tif") > 0
    for result in (given, guessed):
        classes = result.classes.to_numpy()
        assert np.mean(classes[place.extent == 1] <= 2) < 0.05
        assert np.mean(classes[often] >= 4) > 0.85
    assert "unknown" not in given.scores["summary"]
    hanging = f"is unknown, and the class of {guessed.scores['unknown_river_km2']:.1f} km² hangs"
    assert hanging in guessed.scores["summary"]


@pytest.mark.parametrize("name", ["torridge", "wear", "essex"])
def test_entering_rivers_go_unsaid_where_they_change_nothing(name):
    scores = study(**case(name).land).scores
    assert not [
        each
        for each in (scores["summary"], *scores["notes"])
        if "enter" in each or "outside is" in each
    ]
    assert not scores["warnings"]


def test_the_mere_leaves_its_basin_by_the_gorge_that_the_dem_blocks():
    """Filling adds 15 m to the Petrockstow basin, which has a clay pit that could be its sink."""
    torridge = case("torridge")
    gorge = np.s_[441:450, 612:626]
    area = flow(torridge.dem).area.to_numpy()[gorge]
    assert area.max() > 40
    assert classes_of(torridge.dem)[gorge][area > 40].min() >= 4


def test_a_short_record_spoils_nothing_in_lincolnshire(lincolnshire):
    scores, heights = lincolnshire.scores, case("lincolnshire").dem.to_numpy()
    assert scores["auc"] >= scores["baselines"]["floodplain_index"]["auc"]
    classes, fen = lincolnshire.classes.to_numpy(), np.s_[1350:1520, 1120:1330]
    assert np.mean(classes[fen][heights[fen] < 1] >= 4) > 0.99
    assert f"put {scores['lowered_km2']:,.1f} km² two classes or more below" in lincolnshire.report
    assert "Lowered by the record" in lincolnshire.report
    # No stripe of the highest class lies along the south edge.
    assert np.mean(classes[-5:, :900] == 5) <= np.mean(classes[-60:-55, :900] == 5) + 0.02


def test_under_half_of_muncys_medium_land_is_in_its_flood(muncy):
    assert np.mean(case("muncy").extent[muncy.classes == 3] == 1) < 0.5


def test_verdicts_rank_studies_as_their_skill_does(muncy, lincolnshire):
    assert muncy.scores["auc"] > lincolnshire.scores["auc"]
    for result in (muncy, lincolnshire):
        assert f"{result.scores['auc']:.1%} of the time" in result.scores["summary"]


def test_an_event_study_has_the_classes_of_a_study():
    torridge = case("torridge")
    result = event_study(floods=torridge.floods, test_from="1990-01-01", **torridge.land)
    classes, flooded = result.classes.to_numpy(), torridge.extent == 1
    assert result.scores["breaks"] == ANCHORED_BREAKS
    assert np.mean(classes[flooded & (classes <= 5)] >= 4) > 0.8


def test_a_chain_leaves_out_the_sea():
    torridge = case("torridge")
    stack, sea = factors(torridge.dem).factors, factors(torridge.dem, names=["sea"]).factors["sea"]
    samples = sample(stack, torridge.floods).samples
    on_sea = assess(samples[["geometry"]], sea + 1).assets["class"] == 2
    assert not on_sea.any()
    index = predict(train(samples, folds=0).model, stack).prediction
    assert (classify(index).classes.to_numpy()[sea == 1] == 255).all()
    assert validate(index, torridge.floods).scores["auc"] > 0.97


@pytest.mark.parametrize("name", NAMES)
def test_another_seed_gives_nearly_the_same_classes(name):
    place = case(name)
    stack = factors(**place.land).factors
    floods = min(np.count_nonzero(place.extent == 1), 5000)

    def classes(seed):
        """As the study draws and trains."""
        samples = sample(stack, place.floods, max_floods=5000, ratio=BACKGROUND / floods, seed=seed)
        model = train(samples.samples, folds=0, seed=seed).model
        return classify(predict(model, stack).prediction).classes.to_numpy()

    one, other = classes(0), classes(1)
    above = (one <= 5) & (np.maximum(one, other) > 1)
    assert np.mean(one[above] != other[above]) < 0.05


def test_windows_with_their_surroundings_are_as_in_the_whole():
    table = compared_windows(shared("gauges_uk/dem.tif"))
    # In one window the coarse copy itself turns a tributary into another valley.
    assert (table["Error in the largest area"] < 0.15).sum() >= 9
    assert table["Land reclassed"].mean() < 0.05
