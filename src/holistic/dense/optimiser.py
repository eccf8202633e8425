"""Muon for the network's hidden layers, and Adam for the rest.

Muon (Jordan et al., 2024) steps along the momentum with all its singular values set near 1. In
short runs it needs far fewer steps than Adam.
"""

from collections.abc import Mapping

import numpy as np

from holistic.learners.network import Adam

_MUON_RATE = 0.02
_ADAM_RATE = 0.003
_DECAY = 0.2
_MOMENTUM = 0.9
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
_ITERATIONS = 4


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """With its singular values near 1, by Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        factor = cubic * gram + quintic * (gram @ gram)
        factor.flat[:: len(gram) + 1] += linear
        matrix = factor @ matrix
    return matrix


class Optimiser:
    """It changes the `weights` in place."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        hidden = [n for n, own in weights.items() if own.ndim == 4 and not n.endswith("_out")]
        self._momenta = {name: np.zeros_like(weights[name]) for name in hidden}
        self._others = [name for name in weights if name not in hidden]
        self._adam = Adam([weights[name] for name in self._others], decay=0)

    def update(self, step: int, pace: float, gradients: Mapping[str, np.ndarray]) -> None:
        """`pace` is the share of the peak learning rates."""
        self._adam.update(step, pace * _ADAM_RATE, [gradients[name] for name in self._others])
        for name, momentum in self._momenta.items():
            weights = self._weights[name]
            momentum *= _MOMENTUM
            momentum += gradients[name]
            ahead = (gradients[name] + _MOMENTUM * momentum).reshape(-1, weights.shape[3])
            size = pace * _MUON_RATE * max(1, ahead.shape[1] / ahead.shape[0]) ** 0.5
            weights *= 1 - pace * _MUON_RATE * _DECAY
            weights -= size * orthogonalised(ahead).reshape(weights.shape)
