"""Pictures of the default map of each real case. A good score is not a good map, so look."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, to_rgb
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter

from benchmarks.cases import Case, cases
from benchmarks.released import ROOT
from overbank.api import Array
from overbank.api.tiles import Window, whole
from overbank_flood import study

FOLDER = ROOT / ".tools" / "maps"
# For the five classes, and then for what is not mapped.
COLOURS = np.array(
    [to_rgb(each) for each in ("#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58", "#cccccc")]
)
ZOOM = 5


def run(data: Path) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for case in cases(data):
        figure, windows = (
            Figure((20, 18), layout="constrained"),
            (whole(case.grid.shape), busiest(case)),
        )
        records = {"from terrain alone": None, "with its record": case.floods}
        for row, (title, floods) in zip(figure.subplots(2, 2), records.items(), strict=True):
            classes = study(floods=floods, **case.land, draws=0).classes.to_numpy()
            for axes, window in zip(row, windows, strict=True):
                draw(axes, case, classes, window)
                axes.set_title(f"{case.name}, {title}. The floods are outlined in red")
        figure.savefig(path := FOLDER / f"{case.name}.png", dpi=90)
        print(path)


def busiest(case: Case) -> Window:
    """The part of the map that has the most of the floods' outline."""
    side, flooded = max(case.grid.shape) // ZOOM, np.nan_to_num(case.extent)
    outline = uniform_filter(np.hypot(*np.gradient(flooded)), side, mode="constant")
    top, left = np.maximum(
        np.array(np.unravel_index(outline.argmax(), outline.shape)) - side // 2, 0
    )
    return np.s_[top : top + side, left : left + side]


def draw(axes: Axes, case: Case, classes: Array, window: Window) -> None:
    heights, (down, across) = case.dem.to_numpy()[window], case.grid.spacing
    light = LightSource().hillshade(np.nan_to_num(heights, nan=np.nanmin(heights)), 3, across, down)
    colours = COLOURS[np.minimum(classes[window], len(COLOURS)) - 1]
    axes.imshow(colours * (0.6 + 0.4 * light[..., np.newaxis]), interpolation="nearest")
    axes.contour(np.nan_to_num(case.extent[window]), [0.5], colors="red", linewidths=0.6)
    axes.set_axis_off()
