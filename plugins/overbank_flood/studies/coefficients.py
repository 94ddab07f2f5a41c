"""What "Detecting Areas Vulnerable to Flooding Using Hydrological-Topographic Factors and Logistic
Regression" reports of a model."""

from bisect import bisect_right
from collections.abc import Mapping

import pandas as pd

from overbank.api import Table
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.learners.linear import Linear

GRADES = ("not useful", "bad", "sufficient", "good", "very good", "excellent")
UNITS = "Each coefficient is the change in log-odds for one unit of its factor, such as a metre."


def grade(auc: float) -> str:
    """The paper's Table 4."""
    return GRADES[bisect_right((0.5, 0.6, 0.7, 0.8, 0.9), auc)]


def coefficients(fitted: FittedModel) -> dict[str, float] | None:
    """A linear model's, for the factors in their own units."""
    if not isinstance(fitted.predictor, Linear):
        return None
    parts = {"continuous": [""], "circular": [" (sine)", " (cosine)"]}
    names = [
        column.name + part
        for column in fitted.metadata.encoder.columns
        for part in parts.get(column.kind) or [f" = {each}" for each in column.categories]
    ]
    weights = dict(zip(names, fitted.predictor.weights.tolist(), strict=True))
    return {"(intercept)": fitted.predictor.intercept} | weights


def coefficient_table(models: Mapping[str, Mapping[str, float]]) -> Table:
    table = pd.DataFrame(
        {
            name: {key: f"{value:.4g}" for key, value in each.items()}
            for name, each in models.items()
        }
    )
    return table.rename_axis("Term").reset_index()
