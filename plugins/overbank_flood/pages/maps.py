"""Drawing rasters as maps, thinned to what a page can show."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from overbank.api import Array, Features, Raster
from overbank.api.grid import NO_CODE, Grid
from overbank.api.legend import Legend
from overbank.api.tiles import Layer, Window, layer_of, map_tiles, overlap
from overbank_flood.pages import COLOURS, WIDTH, literal, panels
from overbank_flood.pages.shading import shade
from overbank_flood.symbology import RECORD_COLOUR

PIXELS = 1100
TAG: dict[str, Any] = {
    "textcoords": "offset points",
    "fontsize": 8,
    "bbox": {"boxstyle": "round", "facecolor": "white", "linewidth": 0.5},
    "arrowprops": {"arrowstyle": "-", "linewidth": 0.7, "shrinkB": 0},
}


@dataclass(frozen=True)
class View:
    """The part of a grid that holds data, at every `step`th cell."""

    rows: slice
    columns: slice
    step: int
    width: float
    height: float
    """Of a thinned cell, m."""

    @classmethod
    def of(cls, raster: Raster, pixels: int = PIXELS) -> Self:
        layer = _layer(raster)

        def with_data(tile: Window) -> list[Array]:
            values = layer[tile]
            mapped = values != NO_CODE if values.dtype == np.uint8 else ~np.isnan(values)
            return [np.flatnonzero(mapped.any(axis=1 - axis)) + tile[axis].start for axis in (0, 1)]

        parts = zip(*map_tiles(with_data, layer), strict=True)
        rows, columns = (np.unique(np.concatenate(each)) for each in parts)
        step = -(-max(int(np.ptp(rows)), int(np.ptp(columns)), 1) // pixels)
        width, height = (sizes[rows].mean() * step for sizes in Grid.of(raster).cell_size)
        spans = (slice(int(each[0]), int(each[-1]) + 1, step) for each in (rows, columns))
        return cls(next(spans), next(spans), step, width, height)

    def thin(self, raster: Raster) -> Array:
        values = _layer(raster)[self.rows, self.columns]
        return np.where(values == NO_CODE, np.nan, values) if values.dtype == np.uint8 else values

    def any(self, cells: Layer) -> Array:
        """A thinned mask that loses no isolated cell."""
        shown = self.rows, self.columns

        def thin(tile: Window) -> tuple[list[Array], Array] | None:
            if not (window := overlap(tile, shown)):
                return None
            part = cells[window]
            places: list[Array] = []
            for axis, (own, whole) in enumerate(zip(window, shown, strict=True)):
                pixels = (np.arange(own.start, own.stop) - whole.start) // self.step
                place, starts = np.unique(pixels, return_index=True)
                part, places = np.logical_or.reduceat(part, starts, axis), [*places, place]
            return places, part

        found = np.zeros(self._shape, bool)
        for places, part in filter(None, map_tiles(thin, cells)):
            found[np.ix_(*places)] |= part
        return found

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """In km from the south-west corner."""
        down, across = self._shape
        return 0, across * self.width / 1000, 0, down * self.height / 1000

    def inches(self, width: float) -> float:
        """How tall a map of this width is."""
        return float(width * np.clip(self.extent[3] / self.extent[1], 0.3, 1.1))

    @property
    def _shape(self) -> list[int]:
        return [len(range(each.start, each.stop, self.step)) for each in (self.rows, self.columns)]


def class_map(
    classes: Raster, elevation: Raster, flooded: Layer | None, labels: Sequence[str] | None = None
) -> Figure:
    """The classes over a hillshade, with the recorded floods outlined."""
    view = View.of(classes)
    codes = view.thin(classes)
    (picture, keys), mapped = _coloured(classes, codes), ~np.isnan(codes)
    picture[mapped] *= (
        shade(view.thin(elevation), view.width, view.height)[mapped, np.newaxis] / 254
    )
    figure, (axes,) = panels(1, 1, view.inches(WIDTH - 0.5) + 0.9)
    axes.imshow((255 * picture).astype(np.uint8), extent=view.extent)
    outline = mapped & (False if flooded is None else view.any(flooded))
    if outline.any() and not outline.all() and min(outline.shape) > 1:
        style: dict[str, Any] = {"colors": RECORD_COLOUR, "linewidths": 0.5}
        axes.contour(outline, [0.5], extent=view.extent, origin="upper", **style)
    axes.set(xlabel="km east", ylabel="km north")
    for key, label in zip(keys, labels or (), strict=False):
        key.set_label(label)
    if outline.any():
        keys.append(Patch(fill=False, color=RECORD_COLOUR, label="flood record"))
    layout: dict[str, Any] = {"ncols": len(keys), "fontsize": 8, "columnspacing": 1}
    figure.legend(handles=keys, loc="outside lower center", frameon=False, **layout)
    return figure


def numbered_map(raster: Raster, places: Features | None) -> Figure:
    """A map of categories, with a number on each of the places."""
    view, grid = View.of(raster), Grid.of(raster)
    picture, keys = _coloured(raster, view.thin(raster))
    figure, (axes,) = panels(1, 1, view.inches(WIDTH - 0.5) + 0.9)
    axes.imshow(picture, extent=view.extent)
    axes.set(xlabel="km east", ylabel="km north")
    points = () if places is None else places.representative_point()
    for number, point in enumerate(points, 1):
        row, column = grid.positions(np.array(point.x), np.array(point.y))
        east = float(column - view.columns.start + 0.5) / view.step * view.width / 1000
        south = float(row - view.rows.start + 0.5) / view.step * view.height / 1000
        axes.annotate(str(number), (east, view.extent[3] - south), (11, 11), **TAG)
    figure.legend(handles=keys, loc="outside lower center", frameon=False, ncols=2, fontsize=8)
    return figure


def small_maps(rasters: Mapping[str, Raster], across: int = 2, **style: Any) -> Figure:
    """Maps side by side, each with its own key. `style` colours those that hold amounts."""
    view = View.of(next(iter(rasters.values())), PIXELS // min(across, len(rasters)))
    height = view.inches(WIDTH / min(across, len(rasters)) * 0.75) + 0.4
    figure, each = panels(len(rasters), across, height)
    for axes, (title, raster) in zip(each, rasters.items(), strict=True):
        _draw(axes, raster, view, style)
        axes.set_title(literal(title), fontsize=10)
        axes.set_axis_off()
    figure.set_label(f"Maps of {', '.join(rasters)}")
    return figure


def _layer(raster: Raster) -> Layer:
    return layer_of("raster", raster, memory=8)


def _draw(axes: Axes, raster: Raster, view: View, style: Mapping[str, Any]) -> None:
    values = view.thin(raster)
    if "labels" in raster.attrs:
        picture, keys = _coloured(raster, values)
        axes.imshow(picture, extent=view.extent)
        axes.legend(
            handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=7
        )
        return
    low, high = np.nanpercentile(values, [1, 99]) if np.isfinite(values).any() else (0, 1)
    image = axes.imshow(values, extent=view.extent, **{"vmin": low, "vmax": high, **style})
    axes.figure.colorbar(image, ax=axes, shrink=0.8).ax.tick_params(labelsize=7)


def _coloured(raster: Raster, codes: Array) -> tuple[Array, list[Patch]]:
    """In its own colours if it has any; or else only the commonest categories are told apart."""
    names = {int(code): name for code, name in json.loads(raster.attrs.get("labels", "{}")).items()}
    if "colours" in raster.attrs:
        colours = to_rgba_array([entry.colour for entry in Legend.of(raster).entries])[:, :3]
    else:
        shares = {code: np.count_nonzero(codes == code) for code in names}
        common = sorted(filter(shares.get, names), key=lambda code: -shares[code])[: len(COLOURS)]
        names, colours = {code: names[code] for code in common}, to_rgba_array(COLOURS)[:, :3]
    picture = np.where(np.isnan(codes), 1.0, 0.8)[..., np.newaxis].repeat(3, axis=2)
    for code, colour in zip(names, colours, strict=False):
        picture[codes == code] = colour
    pairs = zip(names.values(), colours, strict=False)
    return picture, [Patch(color=colour, label=literal(name)) for name, colour in pairs]
