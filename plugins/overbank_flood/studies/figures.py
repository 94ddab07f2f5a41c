"""The reports' maps and charts, each as a data URL."""

import base64
import io
import json
from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from overbank.api import Array, Raster, Table
from overbank.api.grid import NO_CODE, Grid

MAP_PIXELS = 1100

# Okabe and Ito's colours, which stay apart for colour-blind readers.
LINE_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")


def data_url(figure: Figure, *, simulated: bool = False) -> str:
    if simulated:
        figure.suptitle("Simulated floods", color="#9a3412", fontsize=10, fontweight="bold")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def class_colours(count: int) -> Array:
    return np.asarray(colormaps["YlGnBu"](np.linspace(0.02, 0.92, count))[:, :3])


def class_map(classes: Raster, elevation: Raster, flooded: Array) -> Figure:
    """The classes over a hillshade, with the recorded floods outlined."""
    grid, codes = Grid.of(classes), classes.to_numpy()
    mapped = codes != NO_CODE
    rows, columns = np.flatnonzero(mapped.any(axis=1)), np.flatnonzero(mapped.any(axis=0))
    step = -(-max(int(np.ptp(rows)), int(np.ptp(columns)), 1) // MAP_PIXELS)
    view = np.s_[rows[0] : rows[-1] + 1 : step, columns[0] : columns[-1] + 1 : step]
    codes, mapped = codes[view], mapped[view]
    width, height = (sizes[rows].mean() * step for sizes in grid.cell_size)

    colours = class_colours(max(int(codes[mapped].max(initial=1)), 5))
    picture = colours[np.where(mapped, codes - 1, 0)]
    picture *= _shade(elevation.to_numpy()[view], width, height)[..., np.newaxis]
    picture[~mapped] = 1

    across, down = codes.shape[1] * width / 1000, codes.shape[0] * height / 1000
    figure = Figure(figsize=(8.5, np.clip(8 * down / across, 2.5, 9) + 0.9), layout="constrained")
    axes = figure.subplots()
    axes.imshow((255 * picture).astype(np.uint8), extent=(0, across, 0, down))
    _outline(
        axes,
        _any_in_step(flooded[view[0].start :, view[1].start :], step, codes.shape) & mapped,
        across,
        down,
    )
    axes.set(xlabel="km east", ylabel="km north")
    names = json.loads(classes.attrs.get("labels", "{}"))
    keys = [
        Patch(color=colour, label=names.get(str(code), code))
        for code, colour in enumerate(colours, 1)
    ]
    keys.append(Patch(fill=False, color="#D55E00", label="flood record"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def curves(table: Table, names: Mapping[str, str]) -> Figure:
    """ROC and success-rate curves, for the models in `names`."""
    figure = Figure(figsize=(8.5, 4.3), layout="constrained")
    panels = {
        "false_positive_rate": ("ROC curve", "Share of unflooded land flagged"),
        "area": ("Success-rate curve", "Share of all land flagged"),
    }
    for axes, (across, (title, label)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.plot([0, 1], [0, 1], color="#999999", linestyle=":", label="chance")
        for (model, name), colour in zip(names.items(), LINE_COLOURS, strict=False):
            curve = table[table["model"] == model]
            axes.plot(curve[across], curve["true_positive_rate"], color=colour, label=name)
        axes.set(
            title=title, xlabel=label, ylabel="Share of floods caught", xlim=(0, 1), ylim=(0, 1.01)
        )
        axes.legend(loc="lower right", frameon=False)
    return figure


def _shade(heights: Array, width: float, height: float) -> Array:
    if min(heights.shape) < 2:
        return np.ones(heights.shape)
    north, east = np.gradient(heights, -height, width)
    lit = np.nan_to_num((east - north) / np.sqrt(1 + east**2 + north**2))
    return np.asarray(np.clip(0.92 + 0.08 * lit / max(lit.std(), 1e-3), 0.65, 1))


def _any_in_step(cells: Array, step: int, shape: tuple[int, ...]) -> Array:
    """A thinned mask that loses no isolated cell."""
    for axis, size in enumerate(shape):
        kept = cells.take(range(min(size * step, cells.shape[axis])), axis)
        cells = np.logical_or.reduceat(kept, np.arange(size) * step, axis)
    return cells


def _outline(axes: Axes, cells: Array, across: float, down: float) -> None:
    if cells.any() and not cells.all() and min(cells.shape) > 1:
        extent = (0, across, 0, down)
        axes.contour(cells, [0.5], colors="#D55E00", linewidths=0.5, extent=extent, origin="upper")
