"""A result as HTML for a notebook: its main map with a legend, its summary and its warnings."""

import base64
import io
from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from overbank.core.legend import Legend
from overbank.core.process import Process
from overbank.core.types import RASTER, STACK, DataType, Raster
from overbank.engine.outputs import with_data_types

MAX_PIXELS = 800
"""The most pixels along the picture's longer side."""

TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True)


def to_html(process: Process[Any], result: Any, summaries: Mapping[str, str]) -> str:
    outputs = with_data_types(process, result)
    documents = [value for _, value in outputs.values() if isinstance(value, dict)]
    layer = _main_layer(outputs)
    return TEMPLATES.get_template("result.html").render(
        process=process, summaries=summaries, documents=documents, map=layer and _map(*layer)
    )


def _main_layer(outputs: Mapping[str, tuple[DataType, Any]]) -> tuple[str, Raster] | None:
    """The first raster that is neither a backdrop nor an overlay, as in the browser."""
    for name, (data_type, value) in outputs.items():
        layers = {name: value} if data_type == RASTER else value if data_type == STACK else {}
        for layer_name, raster in layers.items():
            if "role" not in raster.attrs:
                return layer_name, raster
    return None


def _map(name: str, raster: Raster) -> dict[str, Any]:
    legend, step = Legend.of(raster), ceil(max(raster.shape) / MAX_PIXELS)
    values = raster[::step, ::step].to_numpy().astype(float)
    values[values == raster.attrs.get("_FillValue", np.nan)] = np.nan
    Image.fromarray(legend.paint(values)).save(picture := io.BytesIO(), "PNG")
    return {
        "title": raster.attrs.get("title", name),
        "units": raster.attrs.get("units"),
        "simulated": raster.attrs.get("simulated"),
        "legend": legend,
        "png": base64.b64encode(picture.getvalue()).decode(),
    }
