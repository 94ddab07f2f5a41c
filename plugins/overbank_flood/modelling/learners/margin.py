"""What the built-in predictors share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit

from overbank.api import Array


class Margin(ABC):
    """A predictor whose output is its margin, through a sigmoid if it is `logistic`."""

    logistic: Any

    @abstractmethod
    def margin(self, features: Array) -> Array: ...

    def __call__(self, features: Array) -> Array:
        margin = self.margin(features)
        return np.asarray(expit(margin) if self.logistic else margin)
