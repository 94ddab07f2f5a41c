"""A sampler: a way to choose the non-flood cells that a model learns from."""

from overbank.api import Candidates, Features, Sampler


def near_floods(candidates: Candidates) -> Features:
    from scipy.spatial import KDTree

    background = candidates.background
    distances, _ = KDTree(candidates.flood_places).query(background.get_coordinates())
    # By rank, so that the grid's units do not matter.
    ranks = distances.argsort(kind="stable").argsort() + 1.0
    weights = ranks ** -candidates.parameters["power"]
    count = min(candidates.count, len(background))
    rows = candidates.generator.choice(len(background), count, False, weights / weights.sum())
    return background.iloc[rows]


NEAR_FLOODS = Sampler(
    name="near-floods",
    title="Near floods",
    choose=near_floods,
    description="Favours dry cells beside floods, which are the hardest to tell apart",
    parameters={"power": 0.5},
)
