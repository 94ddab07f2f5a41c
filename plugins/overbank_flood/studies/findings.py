"""What a study found, and the scores that sum it up."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from overbank.api import Context, Document, Features, Raster, Table
from overbank_flood import breaks
from overbank_flood.modelling import flood_classes
from overbank_flood.modelling.explanation import ShapResult, even_cells
from overbank_flood.modelling.fitting import FittedModel
from overbank_flood.modelling.processes import Classified
from overbank_flood.studies.coefficients import coefficients
from overbank_flood.studies.land import Land
from overbank_flood.studies.recipes import Recipe
from overbank_flood.studies.record_quality import RecordedCells
from overbank_flood.studies.verdict import is_thin
from overbank_flood.terrain.derivation import Derivation
from overbank_flood.validation.classes import area_table, claiming_at_most, held_out_table
from overbank_flood.validation.comparison import Comparison
from overbank_flood.validation.processes import CrossValidated

type Basis = Literal["record", "model", "terrain"]
"""Whether the model was trained on the record, was given, or is that of terrain alone."""


@dataclass(frozen=True)
class Findings:
    basis: Basis
    plan: Recipe
    land: Land
    recorded: RecordedCells | None
    record: dict[str, Any]
    """The inputs that give a process the record."""
    samples: Features | None
    fitted: FittedModel
    cross_validation: CrossValidated | None
    classified: Classified
    applicability: Raster | None
    spread: Raster | None
    on_all_floods: Document | None
    """The finished map's scores against the whole record."""
    comparison: Comparison | None
    seed: int
    context: Context

    @cached_property
    def shap(self) -> ShapResult:
        rows = self._even_cells if self.samples is None else self.samples
        return ShapResult.of(self.fitted, rows, None, self.seed)

    @cached_property
    def importance(self) -> Table:
        return self.shap.importance(self._even_cells)

    @cached_property
    def unrecorded(self) -> Raster:
        floodplain = self.land.floodplain
        return self.land.raster(self.recorded.far_from(self.land) if self.recorded else floodplain)

    def scores(self, recipe: str) -> Document:
        land, grid = self.land, self.land.grid
        quality = self.recorded.quality(land) if self.recorded else None
        scores = {"basis": self.basis} | self._skill(quality)
        if self.applicability is not None:
            inside = self.applicability.to_numpy() == 1
            scores["applicable_share"] = grid.area(inside) / grid.area(land.mapped)
        if self.basis == "model":
            trained = self.fitted.metadata.encoder.derivation
            derived = Derivation.of(layer.attrs for layer in land.factors.values())
            scores["differences"] = (
                list(trained.differences(derived)) if trained and derived else []
            )
        lowest = land.floodplain & (self.classified.classes.to_numpy() <= 1)
        settings = asdict(self.plan) | {"parameters": self.fitted.metadata.parameters}
        return scores | {
            "record": quality,
            "floodplain_km2": grid.area(land.floodplain),
            "floodplain_very_low_km2": grid.area(lowest),
            "unrecorded_km2": grid.area(self.unrecorded.to_numpy() == 1),
            "breaks": self.classified.breaks,
            "coefficients": coefficients(self.fitted),
            "settings": settings | {"recipe": recipe, "names": land.names, "seed": self.seed},
            "notes": list(self.context.notes),
        }

    def _skill(self, quality: Document | None) -> Document:
        classes, found = self.classified
        if self.basis != "record" or self.on_all_floods is None:
            return {"classes": area_table(classes)} | (self.on_all_floods or {})
        in_training = {"classes_in_training": self.on_all_floods["classes"]}
        if self.cross_validation is None:
            return {"classes": area_table(classes)} | in_training
        scores, cells = self.cross_validation.scores, self.cross_validation.held_out
        index, floor = cells["score"].to_numpy(np.float32), self.plan.floor
        codes = breaks.assign(index, np.array(found)) * (floor is None or index >= floor)
        table = held_out_table(classes, codes, cells["label"].to_numpy() == 1, scores["prevalence"])
        if is_thin(quality) and self.plan.method == flood_classes.METHOD:
            table = claiming_at_most(table, flood_classes.CAUGHT)
        return scores | {"classes": table} | in_training

    @cached_property
    def _even_cells(self) -> Features:
        return even_cells(self.land.factors, self.fitted.metadata.factors, self.seed)
