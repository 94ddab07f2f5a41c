"""The reports' charts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from overbank.api import Array, Features, Table
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.pages import COLOURS, literal, panels
from overbank_flood.sampling.projection import positions_of
from overbank_flood.validation.holdout import Holdout

GREY = "#999999"


def curves(table: Table, names: Mapping[str, str]) -> Figure:
    """ROC and success-rate curves, for the models in `names`."""
    figure, (roc, success) = panels(2, 2, 4.3)
    lines = {name: table[table["model"] == model] for model, name in names.items()}
    _curves(roc, lines, "false_positive_rate", "ROC curve", "Share of unflooded land flagged")
    _curves(success, lines, "area", "Success-rate curve", "Share of all land flagged")
    return figure


def own_curves(holdouts: Mapping[str, Mapping[str, Holdout]]) -> Figure:
    """ROC curves on each sampler's own samples: a panel for each learner, if there are several."""
    groups: dict[str, dict[str, Table]] = {}
    for sampler, by_learner in holdouts.items():
        for learner, own in by_learner.items():
            ranking = Ranking.of(own.predicted[own.tested], own.target[own.tested])
            panel, line = (learner, sampler) if len(holdouts) > 1 else (sampler, learner)
            groups.setdefault(panel, {})[f"{line} ({ranking.auc:.3f})"] = ranking.curve()
    figure, each = panels(len(groups), 2, 3.8)
    for axes, (title, lines) in zip(each, groups.items(), strict=True):
        _curves(axes, lines, "false_positive_rate", title, "Share of own non-floods flagged")
    return figure


def correlations(table: Table) -> Figure:
    """From a table whose first column names its rows."""
    names, values = [literal(name) for name in table.columns[1:]], table.iloc[:, 1:].to_numpy(float)
    figure, (axes,) = panels(1, 1, min(2.5 + 0.35 * len(names), 8))
    figure.colorbar(axes.imshow(values, cmap="coolwarm", vmin=-1, vmax=1), ax=axes, shrink=0.7)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    for (row, column), value in np.ndenumerate(values if len(names) <= 16 else values[:0]):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=7)
    figure.set_label("Correlations")
    return figure


def places(sets: Mapping[str, Features], floods: Features) -> Figure:
    figure, each = panels(len(sets), 2, 3.6)
    for axes, (name, others) in zip(each, sets.items(), strict=True):
        positions = positions_of(pd.concat([others, floods])) / 1000
        colours = np.repeat([COLOURS[0], COLOURS[4]], [len(others), len(floods)])
        axes.scatter(positions[:, 0], positions[:, 1], c=colours, s=2, linewidths=0)
        axes.set(
            title=f"{name}: {len(others):,} cells, floods in red", aspect=1, xticks=[], yticks=[]
        )
    return figure


def boxes(groups: Mapping[str, Table], names: Sequence[str]) -> Figure:
    figure, each = panels(len(names), 2, 2.3)
    for axes, name in zip(each, names, strict=True):
        values = [table[name].dropna() for table in groups.values()]
        axes.boxplot(values, tick_labels=list(groups), orientation="horizontal", showfliers=False)
        axes.set_xlabel(literal(name))
        axes.invert_yaxis()
    return figure


def scatter(groups: Mapping[str, Table], names: Sequence[str]) -> Figure:
    """The first two groups and the last, in two factors."""
    figure, (axes,) = panels(1, 1, 4)
    first, second, *_, last = groups
    for group, colour in ((second, GREY), (last, COLOURS[0]), (first, COLOURS[4])):
        table = groups[group].iloc[:: len(groups[group]) // 2000 + 1]
        axes.scatter(table[names[0]], table[names[1]], c=colour, s=4, linewidths=0, label=group)
    axes.set(xlabel=literal(names[0]), ylabel=literal(names[1]))
    axes.legend(frameon=False, markerscale=3)
    return figure


def rainclouds(scores: Mapping[str, Array]) -> Figure:
    figure, (axes,) = panels(1, 1, 3.4)
    generator = np.random.default_rng(0)
    for place, values in enumerate(scores.values()):
        heights, edges = np.histogram(values, 50, (0, 1))
        axes.stairs(
            place + 0.55 * heights / heights.max(),
            edges,
            baseline=place,
            fill=True,
            color=COLOURS[5],
        )
        axes.scatter(
            values, place - generator.uniform(0.05, 0.3, len(values)), s=1, c=GREY, linewidths=0
        )
        axes.plot([np.median(values)] * 2, [place - 0.3, place + 0.55], color="black", linewidth=1)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set(xlabel="Index; the line is the median", xlim=(0, 1))
    return figure


def histograms(indices: Mapping[str, Array]) -> Figure:
    figure, each = panels(len(indices), 4, 2)
    for axes, (name, values) in zip(each, indices.items(), strict=True):
        heights, edges = np.histogram(values[~np.isnan(values)], 20, (0, 1))
        axes.stairs(heights / heights.sum(), edges, fill=True, color=COLOURS[0])
        axes.set(title=literal(name), xlabel="Index")
    each[0].set_ylabel("Share of land")
    return figure


def estimates(pairs: Mapping[str, tuple[Array, Array]], unit: str) -> Figure:
    """A panel for each pair of true and estimated values."""
    figure, each = panels(len(pairs), 3, 2.8)
    for axes, (title, (true, estimated)) in zip(each, pairs.items(), strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
        axes.scatter(true, estimated, s=5, c=COLOURS[0], linewidths=0, alpha=0.6)
        axes.set(title=literal(title), xlabel=f"True, {unit}", ylabel=f"Estimated, {unit}")
    return figure


def stability(folds: Mapping[str, Table]) -> Figure:
    """R² from fold to fold, in training and held out."""
    figure, each = panels(2 * len(folds), 2, 2.8)
    kinds = [(group, kind) for group in folds for kind in ("training", "held_out")]
    for axes, (group, kind) in zip(each, kinds, strict=True):
        for (learner, rows), colour in zip(
            folds[group].groupby("learner", sort=False), COLOURS, strict=False
        ):
            axes.plot(
                rows["fold"], rows[kind], marker="o", markersize=3, color=colour, label=learner
            )
        axes.set(
            title=f"{group}, {kind.replace('_', ' ')}",
            xlabel="Fold",
            ylabel="R²",
            xticks=folds[group]["fold"].unique(),
        )
    figure.legend(
        *each[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
    )
    return figure


def _curves(axes: Axes, lines: Mapping[str, Table], across: str, title: str, label: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="chance")
    for (name, curve), colour in zip(lines.items(), COLOURS, strict=False):
        axes.plot(curve[across], curve["true_positive_rate"], color=colour, label=literal(name))
    axes.set(
        title=literal(title),
        xlabel=label,
        ylabel="Share of floods caught",
        xlim=(0, 1),
        ylim=(0, 1.01),
    )
    axes.legend(loc="lower right", frameon=False)
