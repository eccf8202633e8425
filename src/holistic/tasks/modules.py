"""The four modules of section 4, as estimators whose fitted state is plain arrays."""

import copy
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
    """`logistic` regression, an RBF `svm` or `linear` regression, on standardised features.

    A logistic module gives probabilities, or else `log_odds`.
    """

    def __init__(self, kind: str, log_odds: bool = False) -> None:
        self.kind = kind
        self.log_odds = log_odds

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> Module:
        """Fit `scorer` to features (rows, dimensions) and their labels (rows,)."""
        if self.kind != "linear":
            self.classes_ = np.unique(labels)
        return self._fit(rows, self._targets(labels))

    def refitted(
        self, rows: np.ndarray, labels: np.ndarray, more_rows: np.ndarray, latents: np.ndarray
    ) -> Module:
        """A copy fitted on its own labels, and on `latents` as the scores of `more_rows` (Eq. 3).

        Log-odds become soft labels. An SVM takes only signs, as labels of one against all.
        """
        if self.kind != "linear":
            if latents.shape[1] == 1:  # Of two classes, a score is the second's less the first's.
                latents = np.hstack([-latents, latents]) / 2
            latents = latents > 0 if self.kind == "svm" else softmax(latents)
        targets = np.vstack([self._targets(labels), latents])
        return copy.copy(self)._fit(np.vstack([rows, more_rows]), targets)

    def _targets(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None] if self.kind == "linear" else labels[:, None] == self.classes_

    def _fit(self, rows: np.ndarray, targets: np.ndarray) -> Module:
        if self.kind == "svm":
            dual = fit_svms(RadialBasis.around(rows, slice(None))(rows), targets, _SVM_COST)
            support = np.flatnonzero(dual.weights.any(axis=1))
            self.scorer = Scorer(
                Linear(dual.weights[support], dual.bias), RadialBasis.around(rows, support)
            )
            return self
        mean, spread = moments(rows)
        fit = _least_squares if self.kind == "linear" else _logistic
        linear = fit((rows - mean) / spread, targets).after(mean, spread)
        self.scorer = Scorer(linear, logistic=self.kind == "logistic" and not self.log_odds)
        return self

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Depths, or a score for each class."""
        return self.scorer.predict(rows)

    decision_function = predict


def _least_squares(rows: np.ndarray, targets: np.ndarray) -> Linear:
    level = targets.mean(axis=0)
    ridge = _RIDGE_A_ROW * len(rows)
    return Linear(solve_ridge(rows.T @ rows, rows.T @ (targets - level), ridge), level)


def _logistic(rows: np.ndarray, shares: np.ndarray) -> Linear:
    """A row counts as an example of each class, by its `shares` (rows, classes)."""
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros((rows.shape[1], shares.shape[1]), np.float32)
    bias = np.zeros(shares.shape[1], np.float32)
    if shares.shape[1] > 1:
        row, label = np.nonzero(shares)
        cost = min(_LOGISTIC_COST, _LOGISTIC_TOTAL_COST / len(rows))
        model = LogisticRegression(alpha=1 / cost, tol=1e-3, max_iter=300)
        model.fit(rows[row], label, shares[row, label].astype(rows.dtype))
        # Of two classes, only the second gets weights.
        weights[:, -len(model.coef_) :] = model.coef_.T
        bias[-len(model.coef_) :] = model.intercept_
    return Linear(weights, bias)
