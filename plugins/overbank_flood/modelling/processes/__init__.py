"""The modelling processes."""

from overbank_flood.modelling.processes.classes import Classified, ClassMethod, classify
from overbank_flood.modelling.processes.explanations import Explained, explain, explain_place
from overbank_flood.modelling.processes.models import predict, train

__all__ = [
    "ClassMethod",
    "Classified",
    "Explained",
    "classify",
    "explain",
    "explain_place",
    "predict",
    "train",
]
