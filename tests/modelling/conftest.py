import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def samples():
    """Simulated samples with a class and an amount to learn."""
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(500, 4)).astype("f4"), columns=[*"abcd"])
    table["d"] = 1000 * table["d"] + 5000
    depth = 2 * table["a"] + table["b"] * table["c"] + generator.normal(0, 0.5, 500)
    return table.assign(depth=depth, label=(depth > 0.5).astype(int))
