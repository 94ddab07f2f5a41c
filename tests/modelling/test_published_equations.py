"""The Seoul paper's two logistic equations (14 and 15), run as stored models."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from overbank_flood import predict, train

# Each factor's weight without rain and with it, and its value at an invented place.
PAPER = pd.DataFrame(
    {
        "elevation": (-1.391, -1.323, -0.5),
        "slope": (-0.120, -0.206, -1),
        "profile_curvature": (0.049, 0.074, 2),
        "plan_curvature": (0.070, 0.101, -2),
        "twi": (0.335, 0.374, 1),
        "spi": (-0.147, -0.163, 3),
        "river_distance": (0.240, 0.253, 0.5),
        "manhole_distance": (-5.746, -5.610, -0.25),
        "pump_capacity": (-0.093, -0.081, 4),
        "rain": (np.nan, 0.503, 1.5),
    },
    index=["without rain", "with rain", "place"],
)


# By hand, the terms add up to 1.852 without rain and 2.658 with it.
@pytest.mark.parametrize(
    ("equation", "intercept", "log_odds"),
    [("without rain", -4.394, -2.542), ("with rain", -4.486, -1.828)],
)
def test_the_seoul_papers_equations_use_every_weight(equation, intercept, log_odds):
    weights = PAPER.loc[equation].dropna()
    noise = np.random.default_rng(0).normal(size=(40, len(weights)))
    table = pd.DataFrame(noise, columns=weights.index).assign(label=[0, 1] * 20)
    model = train(table, learner="logistic", folds=0).model
    published = {"weights": weights.sort_index().to_numpy(), "intercept": np.array([intercept])}
    found = predict(replace(model, arrays=model.arrays | published), PAPER.loc[["place"]])
    chance = 1 / (1 + np.exp(-log_odds))
    assert found.prediction["prediction"].item() == pytest.approx(chance, rel=1e-5)
