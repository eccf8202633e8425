"""The second layer (Eq. 5): least squares on appended inputs, cross-validated along a path."""

from dataclasses import dataclass

import numpy as np

from holistic.cascade.solvers import lasso_path, ridge_path
from holistic.folds import FOLDS

_JITTER = 1e-3
_PATIENCE = 2
_LASSO = np.geomspace(0.3, 0.001, 12)
_RIDGE = np.geomspace(300, 0.003, 11)


@dataclass(frozen=True)
class Fit:
    """`weights` (chains, inputs, outputs) at one `penalty`, and the held-out residuals."""

    weights: np.ndarray
    penalty: float
    residuals: np.ndarray

    @property
    def losses(self) -> np.ndarray:
        """Each image's mean squared error."""
        return (self.residuals**2).mean(axis=(1, 2))


class Regression:
    """Inputs (images, points, columns) whose first `free` columns carry no penalty.

    Columns from `fixed` on stay the same in every round, so their products are computed once.
    """

    def __init__(
        self, inputs: np.ndarray, targets: np.ndarray, fold: np.ndarray, free: int, fixed: int
    ) -> None:
        self._targets, self._free, self._fixed = targets, free, fixed
        self._rows = [np.flatnonzero(fold == k) for k in FOLDS[:-1]]
        self._parts = [inputs[rows].reshape(-1, inputs.shape[2]) for rows in self._rows]
        self._labels = [targets[rows].reshape(-1, targets.shape[2]) for rows in self._rows]
        self._grams = np.array([part.T @ part for part in self._parts])
        self._scale = float(targets.std())

    def replace(self, changing: np.ndarray) -> None:
        """New values for the columns before `fixed`."""
        for gram, part, rows in zip(self._grams, self._parts, self._rows, strict=True):
            part[:, : self._fixed] = changing[rows].reshape(-1, self._fixed)
            gram[: self._fixed] = part[:, : self._fixed].T @ part
            gram[:, : self._fixed] = gram[: self._fixed].T

    def _paths(
        self, penalties: np.ndarray, sparse: bool, used: np.ndarray, chains: slice
    ) -> np.ndarray:
        """(chains, penalties, columns, outputs), with the free columns solved for exactly."""
        moments = np.array([part.T @ y for part, y in zip(self._parts, self._labels, strict=True)])
        sizes, free = np.array([len(part) for part in self._parts]), self._free
        whole, rest, paths = self._grams.sum(axis=0), free + np.flatnonzero(used[free:]), []
        for chain in FOLDS[chains]:
            others = np.arange(len(sizes)) != chain
            count = int(sizes[others].sum())
            gram = (whole - self._grams[chain] if chain >= 0 else whole) / count
            moment = moments[others].sum(axis=0) / count
            # Class probabilities sum to 1, so the free columns need a little ridge too.
            gram = gram + _JITTER * np.eye(len(gram))
            inverse = np.linalg.inv(gram[:free, :free])
            through, base = inverse @ gram[:free, rest], inverse @ moment[:free]
            reduced = (gram[rest][:, rest] - gram[rest, :free] @ through).astype(np.float32)
            solver = lasso_path if sparse else ridge_path
            path = np.zeros((len(penalties), *moment.shape), np.float32)
            if len(rest):
                path[:, rest] = solver(reduced, moment[rest] - gram[rest, :free] @ base, penalties)
            path[:, :free] = base - through @ path[:, rest]
            paths.append(path)
        return np.array(paths)

    def _residuals(self, weights: np.ndarray) -> np.ndarray:
        residuals = self._targets.copy()
        for rows, part, own in zip(self._rows, self._parts, weights, strict=False):
            residuals[rows] -= (part @ own).reshape(len(rows), *residuals.shape[1:])
        return residuals

    def fit(self, sparse: bool, used: np.ndarray, penalties: np.ndarray) -> Fit:
        """The best of the penalties, with weights only on the `used` columns."""
        paths = self._paths(penalties, sparse, used, slice(-1))
        residuals = [self._residuals(paths[:, index]) for index in range(len(penalties))]
        best = int(np.argmin([(each**2).sum(dtype=float) for each in residuals]))
        final = self._paths(
            penalties[0 if sparse else best : best + 1], sparse, used, slice(-1, None)
        )
        return Fit(
            np.concatenate([paths[:, best], final[:, -1]]), float(penalties[best]), residuals[best]
        )

    def search(self, sparse: bool, used: np.ndarray) -> Fit:
        """Walk down from a penalty that gives back the base model, while the error still falls."""
        grid = _LASSO * self._scale if sparse else _RIDGE
        for end in range(2 * _PATIENCE + 2, len(grid) + _PATIENCE, _PATIENCE):
            fit = self.fit(sparse, used, grid[:end] if sparse else grid)
            if not sparse or fit.penalty > grid[:end][-_PATIENCE]:
                break
        return fit
