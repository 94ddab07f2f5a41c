"""The modelling processes."""

from overbank_flood.modelling.processes.classes import Classified, ClassMethod, classify
from overbank_flood.modelling.processes.explanations import Explained, explain
from overbank_flood.modelling.processes.models import predict, train

__all__ = [
    "ClassMethod",
    "Classified",
    "Explained",
    "classify",
    "explain",
    "predict",
    "train",
]
