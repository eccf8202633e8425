"""The gradients of the small models behind the evidence, against finite differences."""

import itertools

import numpy as np
import pytest
from scipy import special
from scipy.optimize import approx_fprime

from holistic.detection.votes import HUBER_THRESHOLD
from holistic.learners.linear import Linear
from holistic.learners.network import (
    Network,
    Schedule,
    backpropagate,
    cross_entropy,
    fit_network,
    huber,
)
from holistic.unaries.stacking import stacking_loss

LOSSES = {
    "patch classifier": (
        cross_entropy,
        lambda outputs, targets: -(targets * special.log_softmax(outputs, axis=1)).sum(),
    ),
    "box voter": (
        lambda targets: huber(targets, HUBER_THRESHOLD),
        lambda outputs, targets: special.huber(HUBER_THRESHOLD, outputs - targets).sum(),
    ),
}


@pytest.mark.parametrize("widths", [(5, 4), (5, 7, 4)])
@pytest.mark.parametrize("model", LOSSES)
def test_backpropagation(model, widths):
    rng, (gradient_of, loss) = np.random.default_rng(0), LOSSES[model]
    inputs, targets, rows = rng.normal(size=(30, 5)), rng.random((30, 4)), rng.integers(30, size=20)
    shapes = [shape for a, b in itertools.pairwise(widths) for shape in ((a, b), (b,))]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def layers(flat):
        arrays = list(map(np.reshape, np.split(flat, ends[:-1]), shapes, strict=True))
        return list(map(Linear, arrays[::2], arrays[1::2], strict=True))

    point = 0.3 * rng.normal(size=ends[-1])
    numeric = approx_fprime(point, lambda p: loss(Network(layers(p))(inputs[rows]), targets[rows]))
    found = backpropagate(layers(point), inputs[rows], rows, gradient_of(targets))
    assert np.concatenate(found, axis=None) == pytest.approx(numeric, abs=1e-4)


def test_a_network_learns_what_no_linear_model_can_from_inputs_with_an_offset():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(1000, 2)).astype(np.float32)
    label, inputs = (points[:, 0] * points[:, 1] > 0).astype(int), 50 * points + 300
    schedule = Schedule(hidden=16, steps=400, rate=0.02)
    network = fit_network(inputs[:700], 2, cross_entropy(np.eye(2)[label]), schedule, rng)
    assert (network(inputs[700:]).argmax(axis=1) == label[700:]).mean() > 0.95


def test_the_stackers_loss_and_gradient():
    rng = np.random.default_rng(2)
    sources, targets = rng.normal(size=(6, 20, 3)), rng.random((20, 3))

    def loss(weights):
        logs = special.log_softmax(np.tensordot(weights, sources, 1), axis=1)
        return 5 * ((weights - np.eye(6)[0]) ** 2).sum() - (targets * logs).sum()

    weights = rng.normal(size=6)
    value, gradient = stacking_loss(weights, sources.reshape(6, -1), targets)
    assert value == pytest.approx(loss(weights))
    assert gradient == pytest.approx(approx_fprime(weights, loss), abs=1e-3)
