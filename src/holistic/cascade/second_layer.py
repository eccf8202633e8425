"""The second layer (Eq. 5): least squares on appended inputs, without any chosen folds."""

from collections.abc import Collection

import numpy as np

from holistic.cascade.solvers import lasso_path, ridge_path
from holistic.folds import ALL, FOLDS

_JITTER = 1e-3


class Regression:
    """Inputs (images, points, columns) whose first `free` columns carry no penalty.

    Columns from `fixed` on stay the same in every round, so their products are computed once.
    """

    def __init__(
        self, inputs: np.ndarray, targets: np.ndarray, fold: np.ndarray, free: int, fixed: int
    ) -> None:
        self._free = free
        self._fixed = fixed
        self._points = inputs.shape[1]
        self._rows = [np.flatnonzero(fold == k) for k in FOLDS[:ALL]]
        self._parts = [inputs[rows].reshape(-1, inputs.shape[2]) for rows in self._rows]
        self._labels = [targets[rows].reshape(-1, targets.shape[2]) for rows in self._rows]
        self._grams = [part.T @ part for part in self._parts]
        self._moments = [part.T @ y for part, y in zip(self._parts, self._labels, strict=True)]

    def replace(self, changing: np.ndarray) -> None:
        """New values for the columns before `fixed`."""
        for k, (gram, part) in enumerate(zip(self._grams, self._parts, strict=True)):
            part[:, : self._fixed] = new = changing[self._rows[k]].reshape(-1, self._fixed)
            gram[: self._fixed] = new.T @ part
            self._moments[k][: self._fixed] = new.T @ self._labels[k]
            gram[:, : self._fixed] = gram[: self._fixed].T

    def path(
        self,
        penalties: np.ndarray,
        sparse: bool,
        used: np.ndarray,
        without: Collection[int],
        prior: np.ndarray,
    ) -> np.ndarray:
        """Weights (penalties, columns, outputs) on the `used` columns, shrunk towards `prior`."""
        folds = [k for k in FOLDS[:ALL] if k not in without]
        free = self._free
        count = max(sum(len(self._parts[k]) for k in folds), 1)
        gram, moment = (
            np.asarray(sum(sums[k] for k in folds)) / count for sums in (self._grams, self._moments)
        )
        moment -= gram @ prior
        # Class probabilities sum to 1, so the free columns need a little ridge too.
        gram.flat[:: len(gram) + 1] += _JITTER
        inverse = np.linalg.inv(gram[:free, :free].astype(float))
        rest = free + np.flatnonzero(used[free:])
        # The free columns are solved for first: alone, and as regressions of the other columns.
        base = inverse @ moment[:free]
        explained = inverse @ gram[:free, rest]
        path = np.zeros((len(penalties), *moment.shape), np.float32)
        if len(rest):
            reduced = gram[free:, free:] if used.all() else gram[rest][:, rest]
            reduced = reduced - (gram[rest, :free] @ explained).astype(np.float32)
            solver = lasso_path if sparse else ridge_path
            path[:, rest] = solver(reduced, moment[rest] - gram[rest, :free] @ base, penalties)
        path[:, :free] = base - explained @ path[:, rest]
        return path + prior

    def losses(self, path: np.ndarray, fold: int) -> np.ndarray:
        """The mean squared error (penalties, images) on one fold."""
        errors = (self._parts[fold] @ path - self._labels[fold]) ** 2
        return errors.reshape(len(path), -1, self._points * path.shape[2]).mean(axis=2)
