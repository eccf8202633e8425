"""Refitting a black box on latents (Eq. 3): a kernel-ridge correction is added to its outputs."""

import numpy as np

from holistic.folds import ALL, FOLDS
from holistic.learners.kernel import RadialBasis
from holistic.seeds import generator

_IMAGE_LANDMARKS = 1000
_POINT_LANDMARKS = 300
_RIDGE = 1.5
_JITTER = 1e-4
"""Keeps the landmarks' kernel positive definite when two of them coincide."""


class Corrector:
    """Kernel ridge regression on one task's features, in Nystrom's approximation."""

    def __init__(self, features: np.ndarray, fold: np.ndarray, seed: int) -> None:
        images, points, _ = features.shape
        rows = features.reshape(images * points, -1)
        count = _IMAGE_LANDMARKS if points == 1 else _POINT_LANDMARKS
        landmarks = generator(seed, "landmarks").permutation(len(rows))[:count]
        self.basis = RadialBasis.around(rows, landmarks)
        self._design = self.basis(rows)
        inner = self._design[landmarks].astype(float) + _JITTER * np.eye(len(landmarks))
        self._whitening = np.linalg.inv(np.linalg.cholesky(inner)).T.astype(np.float32)
        self._design = self._design @ self._whitening
        self._fold = np.repeat(fold, points)
        parts = (self._design[self._fold == k] for k in FOLDS[:ALL])
        self._grams = [part.T @ part for part in parts]
        # An image's points are far from independent, so they do not count in full.
        self._ridge = np.float32(_RIDGE * points**0.5) * np.eye(len(landmarks), dtype=np.float32)
        self._factors: dict[frozenset[int], tuple[np.ndarray, bool]] = {}

    def _solve(self, moments: np.ndarray, without: frozenset[int]) -> np.ndarray:
        from scipy.linalg import cho_factor, cho_solve

        if without not in self._factors:
            gram = sum((g for k, g in enumerate(self._grams) if k not in without), self._ridge)
            self._factors[without] = cho_factor(gram, check_finite=False)
        return cho_solve(self._factors[without], moments, check_finite=False)

    def fit(self, shifts: np.ndarray, outside: int) -> tuple[np.ndarray, np.ndarray]:
        """Fit each chain's shifts (chains, images, points, outputs), without its fold or `outside`.

        Returns the last chain's weights on `basis`, and every chain's corrections for all images.
        """
        chains = len(shifts)
        outputs = shifts.shape[3]
        trains = (self._fold[:, None] != FOLDS) & (self._fold[:, None] != outside)
        rows = shifts.reshape(chains, -1, outputs).swapaxes(0, 1) * trains[..., None]
        moments = np.hsplit(self._design.T @ rows.reshape(len(rows), -1).astype(np.float32), chains)
        weights = [
            self._solve(m, frozenset({k, outside, ALL}))
            for m, k in zip(moments, FOLDS, strict=True)
        ]
        fitted = (self._design @ np.hstack(weights)).reshape(-1, chains, outputs).swapaxes(0, 1)
        return self._whitening @ weights[ALL], fitted.reshape(shifts.shape)
