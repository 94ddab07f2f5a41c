"""Plots of SHAP values: importance, beeswarm, dependence, and the effects on one sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from overbank.api import Array, Page, Raster, Stack, Table
from overbank_flood.modelling.explanation import ShapResult
from overbank_flood.modelling.shapley import method
from overbank_flood.pages import COLOURS, Section, literal, maps, panels, render

SHOWN = 15
MOST_DOTS = 5000
RAISES, LOWERS = COLOURS[4], COLOURS[0]


def summary(result: ShapResult) -> Figure:
    """Importance beside the beeswarm."""
    figure, (bars, swarm) = panels(2, 2, 1 + 0.27 * len(order := _order(result)[:SHOWN][::-1]))
    sizes = np.abs(result.shapley.values).mean(axis=0)
    bars.barh([literal(result.table.columns[place]) for place in order], sizes[order], color=LOWERS)
    bars.set(
        xlabel=f"Mean size of effect, {literal(result.shapley.unit)}",
        ylim=(-0.6, len(order) - 0.4),
    )
    _beeswarm(swarm, result, order)
    swarm.set_yticks([])
    key = figure.colorbar(swarm.collections[0], ax=swarm, ticks=[0, 1], aspect=40)
    key.set_ticklabels(["low", "high"])
    key.set_label("Factor's value", labelpad=-15)
    figure.set_label("Each factor's importance, and its effect on each sample")
    return figure


def beeswarms(results: Mapping[str, ShapResult]) -> Figure:
    figure, each = panels(len(results), 2, 3.6)
    for axes, (name, result) in zip(each, results.items(), strict=True):
        _beeswarm(axes, result, order := _order(result)[:SHOWN][::-1])
        axes.set_yticks(range(len(order)), map(literal, result.table.columns[order]), fontsize=8)
        axes.set_title(literal(name), fontsize=10)
    return figure


def dependence(result: ShapResult, names: Sequence[str] | None = None) -> Figure:
    """A factor's effect against its value, coloured by the factor that it most interacts with."""
    names = names or list(result.table.columns[_order(result)[:6]])
    figure, each = panels(len(names), 3, 2.5)
    result = _dots(result)
    ranks = _ranks(result.table)
    for axes, name in zip(each, names, strict=True):
        values, effects = (
            result.table[name],
            result.shapley.values[:, result.table.columns.get_loc(name)],
        )
        if not pd.api.types.is_numeric_dtype(values):
            values = values.fillna("missing").map(literal)
        partner = _partner(ranks, name, effects)
        axes.scatter(values, effects, c=ranks[partner], s=6, cmap="coolwarm", linewidths=0)
        axes.set(xlabel=literal(name), ylabel="Effect")
        axes.set_title(f"red: high {literal(partner)}", fontsize=8)
    figure.set_label("How each factor's effect depends on its value")
    return figure


def single(result: ShapResult, row: int) -> Figure:
    """How the factors carry one sample from the base value to its output."""
    effects = result.shapley.values[row]
    order = np.argsort(np.abs(effects), kind="stable")
    shown, rest = order[-SHOWN:], order[:-SHOWN]
    pairs = result.table.iloc[row].iloc[shown].items()
    names = [
        f"{name} = {value if isinstance(value, str) else format(value, '.4g')}"
        for name, value in pairs
    ]
    steps = effects[shown]
    if len(rest):
        names, steps = [f"{len(rest)} others", *names], np.append(effects[rest].sum(), steps)
    figure, (axes,) = panels(1, 1, 1.2 + 0.27 * len(steps))
    base = result.shapley.base
    colours = np.where(steps > 0, RAISES, LOWERS)
    bars = axes.barh(
        [literal(name) for name in names],
        steps,
        left=base + np.cumsum(steps) - steps,
        color=colours,
    )
    axes.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=2, fontsize=8)
    axes.axvline(base, color="#999999", linestyle=":")
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    axes.set_xlabel(
        f"From the base of {base:.3g} to {base + effects.sum():.3g}, "
        + literal(result.shapley.unit)
    )
    figure.set_label("One sample's result")
    return figure


def page(
    result: ShapResult,
    importance: Table,
    names: Sequence[str] | None,
    row: int | None,
    maps: tuple[Stack, Raster] | None,
) -> Page:
    title = f"Explanation of the {result.fitted.model.learner} model"
    return render(
        "document.html", title=title, sections=sections(result, importance, names, row, maps)
    )


def sections(
    result: ShapResult,
    importance: Table,
    names: Sequence[str] | None,
    row: int | None,
    mapped: tuple[Stack, Raster] | None = None,
) -> list[Section]:
    highest = int(result.shapley.values.sum(axis=1).argmax())
    place = highest if row is None else result.table.index.get_loc(row)
    found = [
        Section("What drives the model", [caption(result), summary(result), importance]),
        Section("How each factor acts", [dependence(result, names)]),
        Section(f"One sample: row {result.table.index[place]}", [single(result, place)]),
    ]
    if mapped:
        contributions, leading = mapped
        top = {name: contributions[name] for name in importance["factor"][:6]}
        limit = max(float(np.nanpercentile(np.abs(layer), 99)) for layer in top.values())
        figures = [
            maps.small_maps({"Leading factor": leading}),
            maps.small_maps(top, 3, cmap="coolwarm", vmin=-limit, vmax=limit),
        ]
        found.append(Section("Where each factor acts", figures))
    return found


def caption(result: ShapResult) -> str:
    return (
        f"SHAP values ({method(result.fitted)}) of {len(result.table):,} samples, in "
        f"{result.shapley.unit}. Each dot is a sample; rightward, the factor raised its output. "
        "They describe the model, and do not show what causes floods."
    )


def _order(result: ShapResult) -> Array:
    return np.argsort(-np.abs(result.shapley.values).mean(axis=0), kind="stable")


def _dots(result: ShapResult) -> ShapResult:
    """No more samples than a plot can show."""
    rows = np.s_[:: -(-len(result.table) // MOST_DOTS)]
    shapley = replace(result.shapley, values=result.shapley.values[rows])
    return replace(result, table=result.table.iloc[rows], shapley=shapley)


def _ranks(table: Table) -> Table:
    return table.rank(pct=True).fillna(0.5)


def _beeswarm(axes: Axes, result: ShapResult, order: Array) -> None:
    result = _dots(result)
    effects = result.shapley.values[:, order]
    bins = pd.DataFrame(np.floor(100 * effects / (np.ptp(effects) or 1)))
    # Dots that would overlap stack to either side in turn.
    turns = bins.apply(lambda column: column.groupby(column).cumcount())
    offsets = (-1) ** turns * np.ceil(turns / 2)
    heights = np.arange(len(order)) + 0.4 * offsets / offsets.abs().max().clip(lower=5)
    colours = _ranks(result.table.iloc[:, order])
    axes.scatter(
        effects, heights, c=np.ravel(colours), s=5, cmap="coolwarm", vmin=0, vmax=1, linewidths=0
    )
    axes.axvline(0, color="#999999", linewidth=0.6)
    axes.set(xlabel=f"Effect, {literal(result.shapley.unit)}", ylim=(-0.6, len(order) - 0.4))


def _partner(ranks: Table, name: str, effects: Array) -> str:
    """The factor that best accounts for the effects among samples with like values of `name`."""
    order = np.argsort(ranks[name].to_numpy(), kind="stable")
    changes = np.diff(ranks.to_numpy()[order], axis=0)
    strength = np.abs(np.diff(effects[order]) @ changes) / (np.linalg.norm(changes, axis=0) + 1e-9)
    strength[ranks.columns.get_loc(name)] = -1
    return str(ranks.columns[strength.argmax()])
