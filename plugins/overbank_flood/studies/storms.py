"""The event study's work: samples of cells in events, and scores on the events held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from overbank.api import Array, Context, Document, Features, InputError, Model, Raster, Stack, Table
from overbank.api.grid import Grid
from overbank.api.masks import mask
from overbank_flood.compute import in_parallel
from overbank_flood.events.surfaces import rain_layer
from overbank_flood.modelling.fitting import Method
from overbank_flood.modelling.metrics import skill
from overbank_flood.modelling.processes import classify, predict
from overbank_flood.modelling.ranking import Ranking
from overbank_flood.sampling.design import Design
from overbank_flood.sampling.labels import mapped_cells
from overbank_flood.sampling.pool import SCORED_FLOODS, SCORED_OTHERS, table_at
from overbank_flood.sampling.record import recorded
from overbank_flood.studies.recipes import Recipe
from overbank_flood.studies.seoul import coefficients, keeping_classes
from overbank_flood.studies.steps import sea_cells

MOST_FOLDS = 5


class Result(NamedTuple):
    susceptibility: Raster
    classes: Raster
    scores: Document
    table: Table
    model: Model
    flooded: Array
    """By the events that were scored on."""
    curves: Table


@dataclass(frozen=True)
class Storms:
    land: Stack
    hand: Raster
    known: Array
    """The cells that can be in either class."""
    floods: dict[str, Array]
    """Each event's flooded cells, as flat indices."""
    unknown: dict[str, Array]
    rain: dict[str, Raster]
    plan: Recipe
    seed: int
    context: Context

    @classmethod
    def of(
        cls,
        derived: Stack,
        supporting: Sequence[str],
        events: Mapping[str, Raster | Features],
        rain: Mapping[str, Raster | Features],
        surveyed: Raster | Features | None,
        plan: Recipe,
        seed: int,
        context: Context,
    ) -> Self:
        grid, note = Grid.of(derived), context.note
        known = mapped_cells(derived) & (derived["open_water"].to_numpy() != 1)
        if surveyed is not None:
            known &= mask("surveyed", surveyed, grid, note)
        floods, unknown, absent = {}, {}, []
        for name, record in events.items():
            try:
                marked = recorded(record, grid, note, f"floods ({name})")
            except InputError:
                if not isinstance(record, pd.DataFrame):
                    raise
                marked = np.zeros(grid.shape)
            if (cells := np.flatnonzero(known & (marked == 1))).size or (
                rain and not isinstance(record, pd.DataFrame)
            ):
                floods[name], unknown[name] = cells, np.flatnonzero(known & np.isnan(marked))
            else:
                absent.append(name)
        if sum(len(cells) > 0 for cells in floods.values()) < 2:
            raise InputError(
                "floods", "fewer than two of its events flood any surveyed cell of the DEM"
            )
        if absent:
            note(f"floods: {len(absent):,} events miss the surveyed land; left out.")
        layers = {
            name: rain_layer(f"rain ({name})", rain[name], None, grid, note)
            for name in floods
            if rain
        }
        land = derived.drop_vars(supporting)
        if (sea := sea_cells(derived)).any():
            land = land.map(
                lambda layer: layer.copy(data=np.where(sea, np.nan, layer)), keep_attrs=True
            )
        return cls(land, derived["hand"], known, floods, unknown, layers, plan, seed, context)

    def study(self, held: Sequence[str], simulated: bool) -> Result:
        aside = [name for name in self.floods if name in held]
        trained = [name for name in self.floods if name not in held]
        if held and not (self._flooded(aside).any() and self._flooded(trained).any()):
            raise InputError("test_events", "the events on one side flood no surveyed cell")
        by_size = sorted(
            (name for name in self.floods if len(self.floods[name])),
            key=lambda name: -len(self.floods[name]),
        )
        folds = (
            [aside]
            if held
            else [by_size[start::MOST_FOLDS] for start in range(min(MOST_FOLDS, len(by_size)))]
        )
        self.context.progress(0.3, "Scoring on events held out")
        tested = in_parallel(self._hold_out, folds)
        rows = [row for _, _, events in tested for row in events]
        whole = pd.concat([cells for cells, _, _ in tested], ignore_index=True)
        prevalence = float(np.mean([share for _, share, _ in tested]))

        self.context.progress(0.7, "Mapping", until=0.9)
        fitted = self._method(bool(self.rain)).finish(self._training(trained), None)
        stack, shown = self.land, None
        if self.rain:
            shown = max(
                trained, key=lambda name: np.nanmean(self.rain[name].to_numpy()[self.known])
            )
            stack = stack.assign(rain=self.rain[shown].variable)
        within = Grid.of(stack).raster(mapped_cells(self.land).view(np.uint8))
        index = self.context.run(predict, model=fitted.model, factors=stack, area=within).prediction
        classes, breaks = self.context.run(
            classify, raster=index, method=self.plan.method, floor=self.plan.floor
        )
        label = {"simulated": "floods"} if simulated else {}
        scores: Document = ({"simulated": True} if simulated else {}) | _scores(whole, prevalence)
        scores |= {
            "trained_on": trained,
            "scored_on": [row["event"] for row in rows],
            "mapped_event": shown,
        }
        scores |= {
            "breaks": breaks,
            "coefficients": coefficients(fitted),
            "notes": list(self.context.notes),
        }
        curves = [
            Ranking.of(whole[name].to_numpy(), whole["label"].to_numpy(), prevalence)
            .curve()
            .assign(model=name)
            for name in whole.columns.drop("label")
        ]
        return Result(
            index.assign_attrs(label),
            classes.assign_attrs(label),
            scores,
            pd.DataFrame(rows).sort_values("event", ignore_index=True),
            keeping_classes(fitted.model, breaks, self.plan.floor, simulated),
            self._flooded(scores["scored_on"]),
            pd.concat(curves),
        )

    def _hold_out(self, held: Sequence[str]) -> tuple[Table, float, list[Document]]:
        """The scored cells of these events together, their prevalence, and each event's scores."""
        trained = [name for name in self.floods if name not in held]
        samples, before = self._training(trained), self._flooded(trained).ravel()
        models = {"model": self._method(bool(self.rain)).fit(samples)}
        if self.rain:
            models["without_rain"] = self._method(False).fit(samples)
        hand = self.hand.to_numpy().ravel()

        def scored(events: Sequence[str], share: float) -> tuple[Table, float]:
            cells, prevalence = self._draw(
                events, lambda *_: (share * SCORED_FLOODS, share * SCORED_OTHERS)
            )
            found = {name: model.predict(cells) for name, model in models.items()}
            found |= {"hand": -hand[cells.index], "flooded_before": 1.0 * before[cells.index]}
            return pd.DataFrame(found | {"label": cells["label"].to_numpy()}), prevalence

        rows = []
        for name in held:
            if len(self.floods[name]):
                scores = _scores(*scored([name], 0.2))
                baselines = {
                    f"auc_{key}": each["auc"] for key, each in scores.pop("baselines").items()
                }
                rows.append(
                    {"event": name, "flood_cells": len(self.floods[name]), **scores, **baselines}
                )
        return *scored(held, 1), rows

    def _method(self, with_rain: bool) -> Method:
        names = [*map(str, self.land), *(["rain"] if with_rain else [])]
        return Method(self.plan.learner, self.plan.parameters, names, self.seed, self.context)

    def _training(self, events: Sequence[str]) -> Features:
        plan = self.plan
        design = Design.of(plan.sampler, plan.ratio, plan.max_floods, None, self.context)

        def wanted(floods: int, others: int) -> tuple[float, float]:
            if design.sampler.natural:
                return design.wanted(floods, others)
            return min(floods, plan.max_floods), min(floods, plan.max_floods) * plan.ratio

        samples = self._draw(events, wanted)[0].reset_index(drop=True)
        samples.attrs["sampler"] = plan.sampler
        return samples

    def _draw(
        self, events: Sequence[str], wanted: Callable[[int, int], tuple[float, float]]
    ) -> tuple[Features, float]:
        """Cells of each class, and the floods' true share.

        With rain, a cell counts once in each event, and all events are drawn at one rate, so that a
        wetter one keeps its larger share of floods. Without, the events are one record.
        """
        groups = [[name] for name in events] if self.rain else [list(events)]
        classes = [self._classes(group) for group in groups]
        counts = np.sum([[len(cells) for cells in pair] for pair in classes], axis=0)
        if not counts.all():
            raise InputError(
                "floods", "some events have no cell that is known to be dry; mark dry land 0"
            )
        rates, generator = (
            np.minimum(np.divide(wanted(*counts), counts), 1),
            np.random.default_rng(self.seed),
        )
        tables = []
        for group, pair in zip(groups, classes, strict=True):
            drawn = [
                generator.choice(
                    cells, int(np.ceil(rate * len(cells) - 1e-6)), replace=False, shuffle=False
                )
                for cells, rate in zip(pair, rates, strict=True)
            ]
            stack = self.land.assign(rain=self.rain[group[0]].variable) if self.rain else self.land
            table = table_at(stack, np.concatenate(drawn))
            tables.append(table.assign(label=np.repeat([1, 0], [len(each) for each in drawn])))
        return pd.concat(tables), float(counts[0] / counts.sum())

    def _classes(self, events: Sequence[str]) -> tuple[Array, Array]:
        flooded = self._flooded(events)
        dry = self.known & ~flooded
        for name in events:
            dry.flat[self.unknown[name]] = False
        return np.flatnonzero(flooded).astype(np.int32), np.flatnonzero(dry).astype(np.int32)

    def _flooded(self, events: Sequence[str]) -> Array:
        flooded = np.zeros(self.known.shape, bool)
        for name in events:
            flooded.flat[self.floods[name]] = True
        return flooded


def _scores(cells: Table, prevalence: float) -> Document:
    """Floods return to the same places, so also score on the land that no earlier one reached."""
    labels, new = cells["label"].to_numpy(), cells["flooded_before"].to_numpy() == 0
    found = {
        name: Ranking.of(cells[name].to_numpy(), labels, prevalence).scores()
        | {"auc_new_land": skill("classification", cells[name].to_numpy()[new], labels[new])}
        for name in cells.columns.drop("label")
    }
    return found.pop("model") | {"prevalence": prevalence, "baselines": found}
