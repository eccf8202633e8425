"""A small perceptron trained by Adam, for soft class targets or for real ones."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import Linear, moments, softmax
from holistic.progress import track

_BATCH = 256

Slope = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The loss's gradient in the outputs, given the outputs and which rows they are for."""


@dataclass(frozen=True)
class Network:
    """Linear `layers` with rectifiers between them."""

    layers: list[Linear]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        for layer in self.layers[:-1]:
            inputs = np.maximum(layer(inputs), 0)
        return self.layers[-1](inputs)


@dataclass(frozen=True)
class Schedule:
    hidden: int
    steps: int
    rate: float = 2e-3
    decay: float = 0.1
    dropout: float = 0.0


def cross_entropy(targets: np.ndarray) -> Slope:
    """Against rows of class masses, whose sums weigh the rows."""
    mass = targets.sum(axis=1, keepdims=True)
    return lambda outputs, rows: softmax(outputs) * mass[rows] - targets[rows]


def fit_network(
    inputs: np.ndarray, outputs: int, slope: Slope, schedule: Schedule, rng: np.random.Generator
) -> Network:
    """Starts from outputs of zero. `inputs` may be float16."""
    if not len(inputs):
        inputs, slope = np.zeros((1, inputs.shape[1]), np.float32), lambda scores, _: 0 * scores
    mean, spread = moments(inputs[:: len(inputs) // 20_000 + 1].astype(np.float32))
    widths = [inputs.shape[1], *([schedule.hidden] if schedule.hidden else []), outputs]
    layers = [
        Linear(rng.standard_normal((a, b), np.float32) / a**0.5, np.zeros(b, np.float32))
        for a, b in itertools.pairwise(widths)
    ]
    layers[-1].weights[:] = 0
    parameters = [array for layer in layers for array in (layer.weights, layer.bias)]
    first, second = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    keep = 1 - schedule.dropout
    # Drawing a mask for each batch would cost more than the batch.
    masks = (rng.random((8 * _BATCH, widths[0])) < keep).astype(np.float32) / (keep * spread)
    for step in track(range(schedule.steps)):
        rows, start = rng.integers(len(inputs), size=_BATCH), rng.integers(7 * _BATCH)
        activations = [(inputs[rows] - mean) * masks[start : start + _BATCH]]
        for layer in layers[:-1]:
            activations.append(np.maximum(layer(activations[-1]), 0))
        error = slope(layers[-1](activations[-1]), rows).astype(np.float32, copy=False)
        gradients: list[np.ndarray] = []
        for layer, below in zip(layers[::-1], activations[::-1], strict=True):
            gradients[:0] = below.T @ error, error.sum(axis=0)
            if layer is not layers[0]:
                error = (error @ layer.weights.T) * (below > 0)
        rate = schedule.rate * min((step + 1) / 50, 1 - step / schedule.steps)
        unbiased = rate * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        for array, gradient, drift, size in zip(parameters, gradients, first, second, strict=True):
            drift += 0.1 * (gradient - drift)
            size += 0.01 * (gradient * gradient + 1e-12 - size)
            array *= 1 - rate * schedule.decay * (array.ndim == 2)
            array -= unbiased * drift / np.sqrt(size)
    return Network([layers[0].after(mean, spread), *layers[1:]])
