"""SHAP values as a table: each row's base value and unit, and each factor's value and share."""

from pathlib import Path

import pandas as pd
import shap

from overbank.core.context import Note
from overbank.core.errors import FormatError
from overbank.core.types import Explanation
from overbank.formats import table
from overbank.formats.source import Source


def read(source: Source) -> Explanation:
    rows = table.read(source)
    names = [name.removeprefix("shap:") for name in rows if name.startswith("shap:")]
    if not names or not {"unit", "base", *(f"value:{name}" for name in names)} <= set(rows):
        raise FormatError(f"{source.path.name} is not a table of SHAP values that Overbank wrote")
    values, data = (rows[[f"{part}:{name}" for name in names]] for part in ("shap", "value"))
    return shap.Explanation(
        values.to_numpy(),
        rows["base"].to_numpy(),
        data.to_numpy(),
        feature_names=names,
        output_names=rows["unit"].iloc[0],
    )


def normalise(explanation: Explanation, note: Note) -> Explanation:
    return explanation


def write(explanation: Explanation, path: Path) -> None:
    names = explanation.feature_names
    parts = [
        pd.DataFrame({"unit": explanation.output_names, "base": explanation.base_values}),
        pd.DataFrame(explanation.values, columns=names).add_prefix("shap:"),
        pd.DataFrame(explanation.data, columns=names).add_prefix("value:"),
    ]
    table.write(pd.concat(parts, axis=1), path)
