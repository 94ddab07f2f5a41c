"""Self-contained HTML pages, with their figures inside them."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from overbank.api import Page, Table
from overbank.api.legend import DISTINCT

WIDTH = 8.5

COLOURS = DISTINCT


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Figure]
    """Paragraphs, tables and figures, in order."""


def render(template: str, *, simulated: bool = False, **values: Any) -> Page:
    page = _TEMPLATES.get_template(template)
    return page.render(version=version("overbank"), simulated=simulated, **values)


def panels(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, whose rows of panels are each `height` inches tall."""
    across = min(across, count)
    down = -(-count // across)
    figure = Figure(figsize=(WIDTH, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def literal(text: object) -> str:
    """Users' text for a figure, where a pair of dollar signs would start a formula."""
    return str(text).replace("$", r"\$")


def _data_url(figure: Figure, simulated: bool) -> str:
    if simulated:
        figure.suptitle("Simulated floods", color="#9a3412", fontsize=10, fontweight="bold")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def _figure(value: Any, form: str = ".3f") -> str:
    return "n/a" if pd.isna(value) else format(value, form)


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral) or (isinstance(value, Real) and abs(float(value)) >= 1000):
        return _figure(value, ",.0f")
    return _figure(value, ".3f" if isinstance(value, Real) else "")


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters |= {"figure": _figure, "cell": _cell, "data_url": _data_url}
_TEMPLATES.tests |= {"table": lambda part: isinstance(part, pd.DataFrame)}
