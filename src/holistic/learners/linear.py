"""Linear models: ridge regression, logistic regression and one-against-all SVMs.

scikit-learn and SciPy are imported where they fit, so that prediction starts without them.
"""

from dataclasses import dataclass

import numpy as np

from holistic.folds import ALL, FOLDS, cross_fit
from holistic.parallel import thread_map

_SINGLE_NOISE = (1e-5, 1e-9)
"""The deviation that rounding can explain: as a share of the mean, and as it is."""
_DOUBLE_NOISE = (1e-13, 1e-150)
_DUAL_ROWS_A_COLUMN = 1.5
"""With fewer rows than this for each column, ridge regression is quicker in its dual form."""


@dataclass(frozen=True)
class Linear:
    """A linear model: inputs times `weights`, plus `bias`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs (..., outputs) for `inputs` (..., dimensions)."""
        outputs = inputs @ self.weights
        outputs += self.bias
        return outputs

    def after(self, mean: np.ndarray, spread: np.ndarray) -> Linear:
        """This model of standardised inputs, as one of raw inputs."""
        return Linear(self.weights / spread[:, None], self.bias - (mean / spread) @ self.weights)


def as_floats(values: np.ndarray) -> np.ndarray:
    """In single precision, unless they are doubles or integers that it could round."""
    return values.astype(np.result_type(values.dtype, np.float32), copy=False)


def moments(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, in the type of `inputs` (rows, columns).

    A column that is constant but for rounding gets a deviation of 1.
    """
    mean = inputs.mean(axis=0, dtype=float)
    spread = inputs.std(axis=0, dtype=float)
    relative, absolute = _DOUBLE_NOISE if inputs.dtype == np.float64 else _SINGLE_NOISE
    spread[spread <= relative * np.abs(mean) + absolute] = 1
    return mean.astype(inputs.dtype), spread.astype(inputs.dtype)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Log-probabilities over the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities over the last axis."""
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def sigmoid(scores: np.ndarray) -> np.ndarray:
    """`1 / (1 + exp(-score))`, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(scores / 2)


def solve_ridge(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    """`(gram + penalty * I)^-1 @ right`. It overwrites `gram`."""
    from scipy.linalg import cho_factor, cho_solve

    gram.flat[:: len(gram) + 1] += penalty
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def ridge_by_fold(
    inputs: np.ndarray, targets: np.ndarray, weight: np.ndarray, fold: np.ndarray, penalty: float
) -> list[Linear]:
    """Weighted ridge regression without each fold, and on all. Rows are sorted by fold.

    Each product of rows is computed once for all the models. It overwrites `inputs`.
    """
    share = weight / weight.sum()
    root = np.sqrt(weight)[:, None]
    centre = share @ inputs
    level = share @ targets
    inputs -= centre
    inputs *= root
    targets = (targets - level) * root
    if len(inputs) < _DUAL_ROWS_A_COLUMN * inputs.shape[1]:
        kernel = inputs @ inputs.T

        def dual(kept: np.ndarray) -> np.ndarray:
            coefficients = np.zeros_like(targets)
            coefficients[kept] = solve_ridge(kernel[np.ix_(kept, kept)], targets[kept], penalty)
            return inputs.T @ coefficients

        solutions = cross_fit(dual, fold)
    else:
        rows = [slice(*np.searchsorted(fold, [k, k + 1])) for k in FOLDS[:ALL]]
        grams = thread_map(lambda part: inputs[part].T @ inputs[part], rows)
        whole = sum(grams[1:], grams[0])

        def primal(left_out: int) -> np.ndarray:
            gram = whole.copy() if left_out == ALL else whole - grams[left_out]
            return solve_ridge(gram, inputs.T @ (targets * (fold != left_out)[:, None]), penalty)

        solutions = thread_map(primal, FOLDS)
    return [Linear(weights, level - centre @ weights) for weights in solutions]


def fit_logistic(inputs: np.ndarray, positive: np.ndarray, strength: float = 1.0) -> Linear:
    """Binary logistic regression, as a model of one logit. `strength` is scikit-learn's C."""
    from sklearn.linear_model import LogisticRegression

    if positive.all() or not positive.any():
        # One class only: its frequency, with half a count added to each side.
        odds = (positive.sum() + 0.5) / ((~positive).sum() + 0.5)
        return Linear(
            np.zeros((inputs.shape[1], 1), inputs.dtype), np.log([odds], dtype=inputs.dtype)
        )
    model = LogisticRegression(alpha=1 / strength, max_iter=500).fit(inputs, positive)
    return Linear(model.coef_.T.astype(inputs.dtype), model.intercept_.astype(inputs.dtype))


def fit_svms(kernel: np.ndarray, positive: np.ndarray, cost: float) -> Linear:
    """An SVM for each column of `positive` (rows, columns), as a linear model of kernel values.

    `kernel` is (rows, rows), and `cost` is scikit-learn's C.
    """
    from sklearn import config_context
    from sklearn.svm import SVC

    kernel = np.ascontiguousarray(kernel, float)
    weights = np.zeros(positive.shape, np.float32)
    bias = np.zeros(positive.shape[1], np.float32)
    for index, column in enumerate(positive.T):
        if column.all() or not column.any():
            bias[index] = 1 if column.any() else -1
            continue
        with config_context(assume_finite=True):
            model = SVC(C=cost, kernel="precomputed").fit(kernel, column)
        weights[model.support_, index] = model.dual_coef_[0]
        bias[index] = model.intercept_[0]
    return Linear(weights, bias)
