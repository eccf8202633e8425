"""The Gaussian kernel to a set of stored points."""

from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import moments

_LEAST_EXPONENT = -40
"""Keeps kernel values, and products of two, out of the slow denormal range."""


@dataclass(frozen=True)
class RadialBasis:
    """`exp(-|(x - mean) / spread - point|^2)` for each of `points`."""

    mean: np.ndarray
    spread: np.ndarray
    points: np.ndarray

    @classmethod
    def around(
        cls, rows: np.ndarray, chosen: np.ndarray | slice, sharpness: float = 0.5
    ) -> RadialBasis:
        """At some of the rows. Two typical rows have a kernel value of `exp(-2 * sharpness)`."""
        mean, spread = moments(rows)
        spread = spread * np.float32((rows.shape[1] / sharpness) ** 0.5)
        return cls(mean, spread, ((rows[chosen] - mean) / spread).astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Kernel values (..., points) of `rows` (..., dimensions)."""
        scaled = ((rows - self.mean) / self.spread).astype(np.float32, copy=False)
        values = (2 * scaled) @ self.points.T
        values -= (scaled * scaled).sum(axis=-1, keepdims=True)
        values -= np.einsum("ij,ij->i", self.points, self.points)
        return np.exp(values.clip(_LEAST_EXPONENT, 0, out=values), out=values)
