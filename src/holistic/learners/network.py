"""A small perceptron trained by Adam, for soft class targets or for real ones."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from holistic.learners.linear import Linear, moments, softmax
from holistic.progress import track

_BATCH = 256
_STANDARDISING_ROWS = 20_000
_WARM_UP_STEPS = 50
_FIRST_MOMENT_RATE = 0.1
_SECOND_MOMENT_RATE = 0.01
"""One less Adam's beta 1 and beta 2."""
_LEAST_SECOND_MOMENT = 1e-12
_MASK_BATCHES = 8
"""Dropout masks are windows of so many batches' worth: a new draw would cost more than a step."""

LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The loss's gradient in the outputs (batch, outputs), given them and the rows they are for."""


@dataclass(frozen=True)
class Network:
    """Linear `layers` with rectifiers between them."""

    layers: list[Linear]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs (rows, outputs) for `inputs` (rows, dimensions)."""
        for layer in self.layers[:-1]:
            inputs = np.maximum(layer(inputs), 0)
        return self.layers[-1](inputs)


@dataclass(frozen=True)
class Schedule:
    """The `hidden` units (0 for none), `steps`, peak learning `rate`, weight `decay` and the share
    of inputs that `dropout` removes.
    """

    hidden: int
    steps: int
    rate: float = 2e-3
    decay: float = 0.1
    dropout: float = 0.0


def cross_entropy(targets: np.ndarray) -> LossGradient:
    """Of `-sum(targets * log softmax(outputs))`, for class masses `targets` (rows, classes)."""
    mass = targets.sum(axis=1, keepdims=True)
    return lambda outputs, rows: softmax(outputs) * mass[rows] - targets[rows]


def huber(targets: np.ndarray, threshold: float) -> LossGradient:
    """Of half the squared error up to `threshold`, and a linear loss beyond it."""
    return lambda outputs, rows: (outputs - targets[rows]).clip(-threshold, threshold)


def backpropagate(
    layers: list[Linear], batch: np.ndarray, rows: np.ndarray, loss_gradient: LossGradient
) -> list[np.ndarray]:
    """The gradient of a batch's summed loss in each layer's weights, then bias, in turn."""
    activations = [batch]
    for layer in layers[:-1]:
        activations.append(np.maximum(layer(activations[-1]), 0))
    error = loss_gradient(layers[-1](activations[-1]), rows).astype(np.float32, copy=False)
    gradients: list[np.ndarray] = []
    for layer, below in zip(layers[::-1], activations[::-1], strict=True):
        gradients[:0] = below.T @ error, error.sum(axis=0)
        if layer is not layers[0]:
            error = (error @ layer.weights.T) * (below > 0)
    return gradients


class Adam:
    """Adam (Kingma and Ba) with decoupled weight `decay`. It changes the parameters in place."""

    def __init__(self, parameters: list[np.ndarray], decay: float) -> None:
        self._parameters = parameters
        self._decay = decay
        self._first_moments = [np.zeros_like(array) for array in parameters]
        self._second_moments = [np.zeros_like(array) for array in parameters]

    def update(self, step: int, rate: float, gradients: list[np.ndarray]) -> None:
        first_bias = 1 - (1 - _FIRST_MOMENT_RATE) ** (step + 1)
        second_bias = 1 - (1 - _SECOND_MOMENT_RATE) ** (step + 1)
        corrected_rate = rate * second_bias**0.5 / first_bias
        for array, gradient, first, second in zip(
            self._parameters, gradients, self._first_moments, self._second_moments, strict=True
        ):
            first += _FIRST_MOMENT_RATE * (gradient - first)
            second += _SECOND_MOMENT_RATE * (gradient * gradient + _LEAST_SECOND_MOMENT - second)
            if array.ndim == 2:  # Biases do not decay.
                array *= 1 - rate * self._decay
            array -= corrected_rate * first / np.sqrt(second)


def fit_network(
    inputs: np.ndarray,
    outputs: int,
    loss_gradient: LossGradient,
    schedule: Schedule,
    rng: np.random.Generator,
    draw: Callable[[int], np.ndarray] | None = None,
) -> Network:
    """A network from `inputs` (rows, dimensions), of any type, to so many `outputs`.

    It learns on standardised inputs, starting from outputs of zero, and is returned for raw ones.
    `draw` gives so many rows for a batch; without it they are drawn at random.
    """
    if not len(inputs):
        inputs = np.zeros((1, inputs.shape[1]), np.float32)
        loss_gradient = huber(np.zeros((1, outputs), np.float32), threshold=0)
    mean, spread = moments(inputs[:: len(inputs) // _STANDARDISING_ROWS + 1].astype(np.float32))
    widths = [inputs.shape[1], *([schedule.hidden] if schedule.hidden else []), outputs]
    layers = [
        Linear(rng.standard_normal((a, b), np.float32) / a**0.5, np.zeros(b, np.float32))
        for a, b in itertools.pairwise(widths)
    ]
    layers[-1].weights[:] = 0
    parameters = [array for layer in layers for array in (layer.weights, layer.bias)]
    adam = Adam(parameters, schedule.decay)
    keep = 1 - schedule.dropout
    kept = rng.random((_MASK_BATCHES * _BATCH, widths[0])) < keep
    masks = kept.astype(np.float32) / (keep * spread)
    for step in track(range(schedule.steps)):
        rows = draw(_BATCH) if draw else rng.integers(len(inputs), size=_BATCH)
        start = rng.integers((_MASK_BATCHES - 1) * _BATCH)
        batch = (inputs[rows] - mean) * masks[start : start + _BATCH]
        rate = schedule.rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / schedule.steps)
        adam.update(step, rate, backpropagate(layers, batch, rows, loss_gradient))
    return Network([layers[0].after(mean, spread), *layers[1:]])
