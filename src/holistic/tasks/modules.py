"""The four modules of section 4, as estimators whose fitted state is plain arrays."""

from dataclasses import dataclass

import numpy as np

from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear, fit_svms, moments, softmax, solve_ridge

_SVM_COST = 4.0


@dataclass(frozen=True)
class Scorer:
    """A linear model of the features, or of their kernel `basis`, maybe through a softmax."""

    linear: Linear
    basis: RadialBasis | None = None
    logistic: bool = False

    def predict(self, rows: np.ndarray) -> np.ndarray:
        scores = self.linear(self.basis(rows) if self.basis else rows)
        return softmax(scores) if self.logistic else scores

    decision_function = predict


class Module:
    """`logistic` regression, an RBF `svm` or `linear` regression, on standardised features."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> "Module":
        mean, spread = moments(rows)
        if self.kind == "linear":
            scaled, level = (rows - mean) / spread, labels.mean(keepdims=True)
            weights = solve_ridge(
                scaled.T @ scaled, scaled.T @ (labels - level)[:, None], 1e-3 * len(rows)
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
            model = LogisticRegression(C=min(0.1, 500 / len(rows)), tol=1e-3, max_iter=300).fit(
                rows, labels
            )
            weights[:, -len(model.coef_) :], bias[-len(model.coef_) :] = (
                model.coef_.T,
                model.intercept_,
            )
        return Linear(weights, bias)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Depths, or a score for each class."""
        return self.scorer.predict(rows)

    decision_function = predict
