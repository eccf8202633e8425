"""The four modules of section 4, as estimators whose fitted state is plain arrays."""

from dataclasses import dataclass

import numpy as np

from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear, fit_svms, moments, softmax, solve_ridge

_SVM_COST = 4.0
_RIDGE_A_ROW = 1e-3
_LOGISTIC_COST = 0.1
_LOGISTIC_TOTAL_COST = 500
"""An image's points are far from independent, so more rows than 5,000 weigh no more in all."""


@dataclass(frozen=True)
class Scorer:
    """A linear model of the features, or of their kernel `basis`, maybe through a softmax."""

    linear: Linear
    basis: RadialBasis | None = None
    logistic: bool = False

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Scores (rows, outputs) for features (rows, dimensions)."""
        scores = self.linear(self.basis(rows) if self.basis else rows)
        return softmax(scores) if self.logistic else scores

    decision_function = predict


class Module:
    """`logistic` regression, an RBF `svm` or `linear` regression, on standardised features."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> "Module":
        """Fit `scorer` to features (rows, dimensions) and their labels (rows,)."""
        mean, spread = moments(rows)
        if self.kind == "linear":
            scaled = (rows - mean) / spread
            level = labels.mean(keepdims=True)
            weights = solve_ridge(
                scaled.T @ scaled, scaled.T @ (labels - level)[:, None], _RIDGE_A_ROW * len(rows)
            )
            self.scorer = Scorer(Linear(weights, level).after(mean, spread))
            return self
        self.classes_ = np.unique(labels)
        if self.kind == "svm":
            dual = fit_svms(
                RadialBasis.around(rows, slice(None))(rows),
                labels[:, None] == self.classes_,
                _SVM_COST,
            )
            support = np.flatnonzero(dual.weights.any(axis=1))
            self.scorer = Scorer(
                Linear(dual.weights[support], dual.bias), RadialBasis.around(rows, support)
            )
        else:
            self.scorer = Scorer(
                self._logistic((rows - mean) / spread, labels).after(mean, spread), logistic=True
            )
        return self

    def _logistic(self, rows: np.ndarray, labels: np.ndarray) -> Linear:
        from sklearn.linear_model import LogisticRegression

        weights = np.zeros((rows.shape[1], len(self.classes_)), np.float32)
        bias = np.zeros(len(self.classes_), np.float32)
        if len(self.classes_) > 1:
            cost = min(_LOGISTIC_COST, _LOGISTIC_TOTAL_COST / len(rows))
            model = LogisticRegression(C=cost, tol=1e-3, max_iter=300).fit(rows, labels)
            # Of two classes, only the second gets weights.
            weights[:, -len(model.coef_) :] = model.coef_.T
            bias[-len(model.coef_) :] = model.intercept_
        return Linear(weights, bias)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Depths, or a score for each class."""
        return self.scorer.predict(rows)

    decision_function = predict
