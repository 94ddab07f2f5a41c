"""All that a plugin may import.

This module stays light, so that listing processes is quick. The parts that need the geospatial
libraries are `overbank.api.grid`, `overbank.api.align` and `overbank.api.masks`.
"""

from pydantic import Field

from overbank.api.context import Context, Note
from overbank.api.errors import InputError, OverbankError, PluginError
from overbank.api.extensions import (
    Candidates,
    Factor,
    Learner,
    Predictor,
    Sampler,
    Saved,
    Site,
    Task,
    Training,
    factor,
)
from overbank.api.hooks import hookimpl
from overbank.api.memory import require_memory
from overbank.api.ports import Around, FactorName, LearnerName, SamplerName
from overbank.api.process import Process, process
from overbank.api.types import (
    Array,
    Document,
    Explanation,
    Features,
    Kind,
    Model,
    Mosaic,
    Page,
    Raster,
    Stack,
    Table,
)

__all__ = [
    "Around",
    "Array",
    "Candidates",
    "Context",
    "Document",
    "Explanation",
    "Factor",
    "FactorName",
    "Features",
    "Field",
    "InputError",
    "Kind",
    "Learner",
    "LearnerName",
    "Model",
    "Mosaic",
    "Note",
    "OverbankError",
    "Page",
    "PluginError",
    "Predictor",
    "Process",
    "Raster",
    "Sampler",
    "SamplerName",
    "Saved",
    "Site",
    "Stack",
    "Table",
    "Task",
    "Training",
    "factor",
    "hookimpl",
    "process",
    "require_memory",
]
