"""Refitting a black box on latents (Eq. 3): a kernel-ridge correction is added to its outputs."""

import numpy as np

from holistic.folds import FOLDS
from holistic.learners.kernel import RadialBasis
from holistic.learners.linear import Linear
from holistic.seeds import generator

_IMAGE_LANDMARKS = 1000
_POINT_LANDMARKS = 400
_RIDGE = 1.5


class Corrector:
    """Kernel ridge regression on one task's features, in Nystrom's approximation, for each chain."""

    def __init__(self, features: np.ndarray, fold: np.ndarray, seed: int) -> None:
        images, points, _ = features.shape
        rows = features.reshape(images * points, -1)
        count = _IMAGE_LANDMARKS if points == 1 else _POINT_LANDMARKS
        landmarks = generator(seed, "landmarks").permutation(len(rows))[:count]
        self.basis = RadialBasis.around(rows, landmarks)
        self._design = self.basis(rows)
        inner = self._design[landmarks].astype(float) + 1e-4 * np.eye(len(landmarks))
        self._whitening = np.linalg.inv(np.linalg.cholesky(inner)).T.astype(np.float32)
        self._design = self._design @ self._whitening
        self._trains = np.repeat(fold, points)[:, None] != np.array(FOLDS)
        parts = [self._design[~trains] for trains in self._trains.T]
        grams = [part.T @ part for part in parts]
        # An image's points are far from independent, so they do not count in full.
        whole = sum(grams) + np.float32(_RIDGE * points**0.5) * np.eye(
            len(landmarks), dtype=np.float32
        )
        self._inverses = np.linalg.inv([whole - gram for gram in grams])

    def fit(self, shifts: np.ndarray) -> tuple[Linear, np.ndarray]:
        """Fit each chain's shifts (chains, images, points, outputs) on the chain's own images.

        Returns the last chain's model of `basis`, and every chain's corrections for all images.
        """
        chains, outputs = len(shifts), shifts.shape[3]
        rows = shifts.reshape(chains, -1, outputs).swapaxes(0, 1) * self._trains[..., None]
        moments = self._design.T @ rows.reshape(len(rows), -1).astype(np.float32)
        weights = self._inverses @ moments.reshape(-1, chains, outputs).swapaxes(0, 1)
        fitted = (self._design @ np.hstack(weights)).reshape(-1, chains, outputs).swapaxes(0, 1)
        return Linear(self._whitening @ weights[-1], np.zeros(outputs, np.float32)), fitted.reshape(
            shifts.shape
        )
