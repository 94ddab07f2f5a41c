"""A study's steps. Each runs once, when first needed, and most are processes of other plugins."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from overbank.api import Array, Context, Document, Features, Model, Raster, Stack, Table
from overbank.api.grid import NO_CODE, Grid
from overbank.api.masks import mask
from overbank_flood.modelling.explaining import Account, even_cells
from overbank_flood.modelling.fitting import Fitted
from overbank_flood.modelling.processes import Classified, Predicted, classify, predict, train
from overbank_flood.sampling.processes import sample
from overbank_flood.sampling.record import recorded
from overbank_flood.studies.recipes import Recipe
from overbank_flood.studies.seoul import coefficients
from overbank_flood.terrain.processes import factors
from overbank_flood.validation.comparison import Comparison, methods_of, sampler_trials
from overbank_flood.validation.inputs import Variant
from overbank_flood.validation.processes import CrossValidated, cross_validate, spread, validate

# Derived in every study, for the baseline, the samples and the picture, and used only if named.
SUPPORTING = ("elevation", "hand", "open_water")

# Each step, what to call it, and about how long it takes beside the others.
SCHEDULE = (
    ("flooded", "Reading the record", 1),
    ("derived", "Deriving factors", 15),
    ("samples", "Sampling", 3),
    ("honest", "Cross-validating", 30),
    ("model", "Training", 4),
    ("predicted", "Mapping", 10),
    ("varied", "Mapping the spread", 25),
    ("fit", "Classing", 3),
    ("importance", "Explaining", 4),
    ("comparison", "Comparing models", 100),
)


class Maps(NamedTuple):
    susceptibility: Raster
    classes: Raster
    applicability: Raster


@dataclass
class Steps:
    plan: Recipe
    terrain: dict[str, Any]
    """Inputs of the factors process."""
    floods: Raster | Features
    area: Raster | Features | None
    surveyed: Raster | Features | None
    sampler_parameters: dict[str, float] | None
    folds: int
    block_size: float | None
    draws: int
    seed: int
    context: Context

    def run(self) -> None:
        schedule = SCHEDULE if self.plan.variants else SCHEDULE[:-1]
        ends = np.cumsum([0, *(weight for _, _, weight in schedule)])
        ends = (0.93 * ends / ends[-1]).tolist()
        for (step, message, _), start, end in zip(schedule, ends, ends[1:], strict=False):
            self.span = start, end
            self.context.progress(start, message, until=end)
            getattr(self, step)
        self.context.progress(ends[-1], "Writing the report")

    @cached_property
    def flooded(self) -> Array:
        """First, so that a record that misses the DEM is refused before the long work."""
        return np.asarray(recorded(self.floods, self.grid, self.context.note) == 1)

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.terrain["dem"])

    @cached_property
    def derived(self) -> Stack:
        names = [*self.plan.names, *self.supporting]
        # A survey may reach beyond the area to be mapped, and is then all used.
        area = self.area if self.surveyed is None else None
        return self.context.run(factors, names=names, area=area, **self.terrain).factors

    @property
    def supporting(self) -> list[str]:
        return [name for name in SUPPORTING if name not in self.plan.names]

    @cached_property
    def stack(self) -> Stack:
        return self.derived.drop_vars(self.supporting)

    @cached_property
    def record(self) -> dict[str, Any]:
        wet = self.derived["open_water"].compute()
        water = wet if (wet.to_numpy() == 1).any() else None
        return {"floods": self.floods, "surveyed": self.surveyed, "water": water}

    @property
    def sampling(self) -> dict[str, Any]:
        design = {name: getattr(self.plan, name) for name in ("sampler", "ratio", "max_floods")}
        own = {
            "factors": self.stack,
            "sampler_parameters": self.sampler_parameters,
            "seed": self.seed,
        }
        return self.record | design | own

    @property
    def learning(self) -> dict[str, Any]:
        names = "learner", "parameters", "search", "space", "search_folds"
        return {name: getattr(self.plan, name) for name in names} | {"block_size": self.block_size}

    @cached_property
    def samples(self) -> Features:
        return self.context.run(sample, **self.sampling).samples

    @cached_property
    def honest(self) -> CrossValidated:
        inputs = self.sampling | self.learning
        return self.context.run(
            cross_validate, hand=self.derived["hand"], folds=self.folds, **inputs
        )

    @cached_property
    def model(self) -> Model:
        inputs = {"samples": self.samples, "names": list(self.stack), "seed": self.seed}
        return self.context.run(train, folds=0, **inputs, **self.learning).model

    @cached_property
    def predicted(self) -> Predicted:
        return self.context.run(predict, model=self.model, factors=self.stack)

    @cached_property
    def varied(self) -> Raster | None:
        if self.draws < 2:
            return None
        learning = {"learner": self.plan.learner, "parameters": self.model.metadata["parameters"]}
        inputs = {"area": self.area, "draws": self.draws} | learning | self.sampling
        return self._in_area(self.context.run(spread, **inputs).spread)

    @cached_property
    def classified(self) -> Classified:
        raster = self._in_area(self.predicted.prediction)
        return self.context.run(
            classify, raster=raster, method=self.plan.method, floor=self.plan.floor
        )

    @cached_property
    def fit(self) -> Document:
        """How the finished map fits the floods that it was trained on, over all surveyed land."""
        everywhere, (classes, breaks) = self.predicted.prediction, self.classified
        if self._within is not None and breaks:
            classes = self.context.run(
                classify, raster=everywhere, breaks=breaks, floor=self.plan.floor
            ).classes
        return self.context.run(
            validate, susceptibility=everywhere, classes=classes, **self.record
        ).scores

    @cached_property
    def account(self) -> Account:
        return Account.of(Fitted.open(self.model, self.context), self.samples, None, self.seed)

    @cached_property
    def importance(self) -> Table:
        return self.account.importance(even_cells(self.account.fitted, self.stack, self.seed))

    @cached_property
    def comparison(self) -> Comparison | None:
        if not self.plan.variants:
            return None
        plan, (start, end) = self.plan, self.span
        trials = sampler_trials(
            self.stack,
            **self.record,
            samplers=dict.fromkeys([*plan.samplers, plan.sampler]),
            ratio=plan.ratio,
            max_floods=plan.max_floods,
            folds=self.folds,
            block_size=self.block_size,
            seed=self.seed,
            context=self.context,
        )
        # Leaving out a layer that the user never gave would only repeat another model.
        useful = {
            name: each
            for name, each in plan.variants.items()
            if set(each.get("without", ())) <= set(self.stack)
        }
        if len(useful) < len(plan.variants):
            useful = {plan.learner: Variant()}
        methods = methods_of(useful, trials[plan.sampler].samples, self.seed, self.context)
        return Comparison.of(
            trials,
            methods,
            lambda done: self.context.progress(start + (end - start) * done, "Comparing models"),
        )

    @cached_property
    def maps(self) -> Maps:
        susceptibility, applicability = map(self._in_area, self.predicted)
        return Maps(susceptibility, self.classified.classes, applicability)

    def scores(self, recipe: str) -> Document:
        applies = self.maps.applicability.to_numpy()
        settings = asdict(self.plan) | {"parameters": self.model.metadata["parameters"]}
        return self.honest.scores | {
            "applicable_share": self.grid.area(applies == 1) / self.grid.area(applies != NO_CODE),
            "breaks": self.classified.breaks,
            "classes": self.fit["classes"],
            "coefficients": coefficients(self.account.fitted),
            "settings": settings | {"recipe": recipe, "names": list(self.stack), "seed": self.seed},
            "notes": list(self.context.notes),
        }

    def land_for_remap(self) -> Stack | None:
        if "rain" not in self.stack:
            return None
        land = self.stack.drop_vars("rain")
        return land if self._within is None else land.map(self._in_area, keep_attrs=True)

    @cached_property
    def _within(self) -> Array | None:
        """The land to be mapped, if the factors reach beyond it."""
        within = ~sea_cells(self.derived)
        if self.area is not None and self.surveyed is not None:
            within &= mask("area", self.area, self.grid, self.context.note)
        return None if within.all() else within

    def _in_area(self, raster: Raster) -> Raster:
        if self._within is None:
            return raster
        blank = raster.dtype.type(raster.attrs.get("_FillValue", np.nan))
        return raster.copy(data=np.where(self._within, raster.to_numpy(), blank))


def sea_cells(derived: Stack) -> Array:
    """Open water at 0 m. An index there would mean nothing, and would move the class breaks."""
    return np.asarray(
        (derived["open_water"].to_numpy() == 1) & (derived["elevation"].to_numpy() == 0)
    )
