"""How well scores put flooded cells above the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from overbank.api import Array, Table

CURVE_POINTS = 400


@dataclass(frozen=True)
class Ranking:
    """A staircase with one step for each distinct score among the floods, highest first.

    Each array is a share of its own class, so the two classes may be drawn at different rates.
    """

    caught: Array
    """Floods that score at least this."""
    others_above: Array
    others_at_least: Array
    prevalence: float

    @classmethod
    def of(cls, scores: Array, labels: Array, prevalence: float | None = None) -> Self:
        """`prevalence` is the floods' true share, if it is not their share among `labels`."""
        levels, counts = np.unique(scores[labels == 1], return_counts=True)
        others = np.sort(scores[labels == 0])
        above, at_least = (
            1 - np.searchsorted(others, levels[::-1], side) / len(others)
            for side in ("right", "left")
        )
        share = counts.sum() / (counts.sum() + len(others))
        return cls(np.cumsum(counts[::-1]) / counts.sum(), above, at_least, prevalence or share)

    @property
    def auc(self) -> float:
        """The chance that a flood outranks another cell, with ties counting half."""
        return float(self._gains @ (1 - (self.others_above + self.others_at_least) / 2))

    @property
    def average_precision(self) -> float:
        floods = self.prevalence * self.caught
        return float(
            self._gains @ (floods / (floods + (1 - self.prevalence) * self.others_at_least))
        )

    def capture(self, area: float) -> float:
        """The share of floods in this share of the land, taken from the top score down."""
        others, floods = self._corners
        return float(np.interp(area, self._area(others, floods), floods))

    def curve(self) -> Table:
        """The ROC curve, and with `area` in place of the false positives the success-rate curve."""
        others, floods = self._corners
        along = np.linspace(0, 2, CURVE_POINTS + 1)
        others, floods = (np.interp(along, others + floods, each) for each in (others, floods))
        return pd.DataFrame(
            {
                "false_positive_rate": others,
                "true_positive_rate": floods,
                "area": self._area(others, floods),
            }
        )

    def scores(self) -> dict[str, float]:
        return {
            "auc": self.auc,
            "average_precision": self.average_precision,
            "capture_top_10": self.capture(0.1),
        }

    @property
    def _gains(self) -> Array:
        return np.diff(self.caught, prepend=0)

    @property
    def _corners(self) -> tuple[Array, Array]:
        others = np.column_stack([self.others_above, self.others_at_least]).ravel()
        floods = np.column_stack([self.caught - self._gains, self.caught]).ravel()
        return np.r_[0, others, 1], np.r_[0, floods, 1]

    def _area(self, others: Array, floods: Array) -> Array:
        return self.prevalence * floods + (1 - self.prevalence) * others
