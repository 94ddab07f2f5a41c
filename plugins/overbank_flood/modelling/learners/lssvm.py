"""The least-squares SVM as scikit-learn estimators.

As in "Flash Flood Risk Analysis Based on Machine Learning Techniques in the Yunnan Province,
China": squared errors in place of the hinge turn the SVM's search into one linear system,

    [ 0   1ᵀ      ] [ b ]   [ 0 ]
    [ 1   K + I/C ] [ α ] = [ y ]
"""  # noqa: RUF002

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from overbank.api import Array
from overbank_flood.modelling.linear_algebra import solve_positive_definite

KERNELS = ("linear", "poly", "rbf")


class _LSSVM(BaseEstimator):  # type: ignore[misc]
    """The parameters and fitted attributes are named as in scikit-learn's SVC."""

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,  # noqa: N803
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def _solve(self, features: Array, targets: Array) -> Self:
        """K + I/C is positive definite, so Cholesky's method solves it, and b follows."""
        if self.kernel not in KERNELS or not self.C > 0 or self.coef0 < 0:
            raise ValueError(f"kernel must be one of {KERNELS}, C positive and coef0 not negative")
        if self.gamma != "scale" and not float(self.gamma) >= 0:
            raise ValueError("gamma must not be negative")
        self.support_vectors_ = features.copy()
        scale = 1 / (features.shape[1] * (features.var() or 1))
        self.gamma_ = scale if self.gamma == "scale" else self.gamma
        system = self._kernel(features)
        system.flat[:: len(system) + 1] += 1 / self.C
        sides = np.column_stack([np.ones(len(system)), targets])
        solved = solve_positive_definite(system, sides)
        self.intercept_ = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
        self.dual_coef_ = (solved[:, 1:] - solved[:, :1] * self.intercept_).T
        return self

    def _margins(self, given: Any) -> Array:
        check_is_fitted(self)
        features = validate_data(self, given, dtype=float, reset=False)
        margins = self._kernel(features) @ self.dual_coef_.T + self.intercept_
        return np.asarray(margins[:, 0] if margins.shape[1] == 1 else margins)

    def _kernel(self, features: Array) -> Array:
        """One product of matrices, and one pass over it."""
        vectors, gamma = self.support_vectors_, float(self.gamma_)
        if self.kernel == "linear":
            return np.asarray(features @ vectors.T.copy())
        ones = np.ones(len(features)), np.ones(len(vectors))
        if self.kernel == "poly":
            left = np.column_stack([gamma * features, self.coef0 * ones[0]])
            return np.asarray(_power(left @ np.vstack([vectors.T, ones[1]]), self.degree))
        left = np.column_stack([2 * features, -(features**2).sum(axis=1), ones[0]])
        exponents = gamma * left @ np.vstack([vectors.T, ones[1], -(vectors**2).sum(axis=1)])
        return np.asarray(np.exp(exponents, out=exponents))


def _power(values: Array, degree: int) -> Array:
    """NumPy's is many times slower where the values are negative."""
    result = np.ones_like(values)
    for _ in range(degree):
        result *= values
    return result


class LSSVMRegressor(RegressorMixin, _LSSVM):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        return self._solve(*validate_data(self, X, y, dtype=float, y_numeric=True))

    def predict(self, X: Any) -> Array:
        return self._margins(X)


class LSSVMClassifier(ClassifierMixin, _LSSVM):  # type: ignore[misc]
    """Regression on 1 and -1; with more than two classes, each against the rest."""

    def fit(self, X: Any, y: Any) -> Self:
        features, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("there is only one class to learn")
        signs = np.where(labels[:, np.newaxis] == self.classes_, 1.0, -1.0)
        return self._solve(features, signs[:, 1:] if len(self.classes_) == 2 else signs)

    def decision_function(self, X: Any) -> Array:
        return self._margins(X)

    def predict(self, X: Any) -> Array:
        margins = self._margins(X)
        chosen = margins.argmax(axis=1) if margins.ndim == 2 else (margins > 0).astype(int)
        return np.asarray(self.classes_[chosen])
