"""The head's kernels and gradients, against slow versions, finite differences and torch."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import correlate, map_coordinates

from holistic.dense import convolution
from holistic.dense.head import DenseHead, processor_pass
from holistic.dense.losses import ClassLoss, LogLoss, probabilities_of
from holistic.dense.network import forward, initial_weights
from holistic.dense.optimiser import orthogonalised
from holistic.dense.views import Crop, Grid, Reader, View

SIZES = st.integers(1, 9)
WIDTHS = st.sampled_from([16, 32])


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@given(SIZES, SIZES, WIDTHS, WIDTHS, st.sampled_from([1, 3]), st.booleans())
def test_convolution_matches_scipy(rows, columns, channels, outputs, side, rectify):
    maps, weights = normal(0, 2, rows, columns, channels), normal(1, side, side, channels, outputs)
    bias = normal(2, outputs)
    found = convolution.convolve(maps, weights, bias, rectify)
    for k in (0, outputs - 1):
        planes = [
            correlate(maps[..., c], weights[None, :, :, c, k], mode="constant")
            for c in range(channels)
        ]
        expected = np.sum(planes, axis=0) + bias[k]
        assert found[..., k] == pytest.approx(expected.clip(0 if rectify else -np.inf), abs=1e-3)


@given(SIZES, SIZES, WIDTHS, WIDTHS, st.sampled_from([1, 3]))
def test_both_gradients_are_the_convolutions_adjoints(rows, columns, channels, outputs, side):
    maps, weights = normal(0, 3, rows, columns, channels), normal(1, side, side, channels, outputs)
    errors = normal(2, 3, rows, columns, outputs)
    product = np.vdot(convolution.convolve(maps, weights, np.zeros(outputs), False), errors)
    close = pytest.approx(product, abs=0.02)
    assert np.vdot(convolution.map_gradient(errors, weights), maps) == close
    assert np.vdot(convolution.weight_gradient(maps, errors, side), weights) == close


def test_shapes_that_the_kernels_would_overrun_are_refused():
    for maps, weights in [((1, 4, 4, 16), (3, 3, 32, 16)), ((1, 4, 4, 16), (3, 3, 16, 8))]:
        with pytest.raises(ValueError, match="do not fit"):
            convolution.convolve(normal(0, *maps), normal(1, *weights), np.zeros(16), True)


def whole_network():
    """Random weights and inputs, with bands, patches and a guess."""
    rng = np.random.default_rng(0)
    view = View(
        rng.integers(256, size=(40, 50, 3), dtype=np.uint8),
        normal(1, 40, 50, 2),
        Grid(normal(2, 3, 4, 10), 1.0, (0, 0), (14, 13)),
        Grid(-np.abs(normal(3, 10, 13, 3)), 1.0, (-2, 1), (4, 4)),
    )
    reader = Reader.of([view])
    weights = initial_weights(reader.channels, reader.patch_depth, 4, True, rng)
    weights = {name: own + 0.05 * normal(4, *own.shape) for name, own in weights.items()}
    crops = [Crop((20, 22), (32, 32)), Crop((18, 30), (32, 32), (1.1, -0.9))]
    return weights, reader.inputs([view, view], crops)


def test_every_weights_gradient_matches_finite_differences():
    weights, inputs = whole_network()
    outputs, backward = processor_pass(weights, inputs)
    errors = normal(5, *outputs.shape)
    for name, gradient in backward(errors).items():
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        more, less = (forward(weights | {name: weights[name] + s}, inputs) for s in (step, -step))
        slope = np.vdot((more - less).astype(float), errors) / 2e-3
        assert slope == pytest.approx(np.linalg.norm(gradient), rel=0.05), name


def test_torch_gives_the_same_outputs_and_gradients():
    pytest.importorskip("torch")
    from holistic.dense.accelerated import torch_pass

    weights, inputs = whole_network()
    (ours, our_backward), (theirs, their_backward) = (
        run(weights, inputs) for run in (processor_pass, torch_pass("cpu"))
    )
    assert np.abs(ours - theirs).max() < 1e-4 * np.abs(theirs).max()
    errors = normal(5, *ours.shape)
    found = our_backward(errors)
    for name, expected in their_backward(errors).items():
        assert np.linalg.norm(found[name] - expected) < 1e-2 * np.linalg.norm(expected), name


def test_an_untrained_head_answers_with_its_guess_interpolated():
    guess = Grid(-np.abs(normal(0, 9, 12, 3)), 1.0, (-3.0, -8.0), (5.0, 4.5))
    view = View(np.zeros((37, 41, 3), np.uint8), guess=guess)
    reader = Reader.of([view])
    weights = initial_weights(reader.channels, 0, 4, True, np.random.default_rng(0))
    found = DenseHead(reader, list(weights), list(weights.values()), 3)(view)
    rows, columns = np.indices(view.shape) + 0.5
    places = (rows + 3) / 5 - 0.5, (columns + 8) / 4.5 - 0.5
    for k in range(3):
        expected = map_coordinates(guess.levels[..., k], places, order=1, mode="nearest")
        assert found[k] == pytest.approx(expected, abs=1e-4)


def slope_of(loss, outputs, direction):
    return (loss(outputs + 1e-4 * direction) - loss(outputs - 1e-4 * direction)) / 2e-4


def test_the_class_loss_is_cross_entropy_plus_dice():
    outputs, direction = normal(0, 2, 3, 8, 8).astype(float), normal(1, 2, 3, 8, 8)
    truth = np.random.default_rng(2).choice(np.array([0, 1, 2, 255], np.uint8), (2, 8, 8))
    true = truth[:, None] == np.arange(3)[:, None, None]

    def obvious(logits):
        predicted = probabilities_of(logits) * (truth != 255)[:, None]
        overlap = (predicted * true).sum(axis=(0, 2, 3))
        dice = 2 * overlap / (predicted + true).sum(axis=(0, 2, 3))
        entropy = -np.log(predicted[true]).sum() / truth.size
        return entropy + ClassLoss.DICE_WEIGHT * (1 - dice.mean())

    loss = ClassLoss(3)
    for _ in range(300):  # Its running sums settle on those of this batch.
        gradient, sums = loss.gradient(outputs, truth)
        loss.remember(sums)
    expected = slope_of(obvious, outputs, direction)
    assert np.vdot(gradient, direction) == pytest.approx(expected, rel=0.01)


def test_strokes_teach_as_the_mask_would_if_they_favour_a_class():
    rng = np.random.default_rng(0)
    truth = (rng.random((4, 96, 96)) < 0.1).astype(np.uint8)
    strokes = np.where(rng.random(truth.shape) < np.where(truth, 0.8, 0.1), truth, 255)
    evidence = 3 * truth + rng.normal(size=truth.shape)
    outputs = np.stack([0 * evidence, 3 * (evidence - 1.5) - np.log(9)], axis=1).astype(np.float32)

    def push_on_the_rare_class(loss, labels):
        for _ in range(200):
            gradient, sums = loss.gradient(outputs, labels)
            loss.remember(sums)
        return gradient[:, 1].sum()

    wanted = push_on_the_rare_class(ClassLoss(2), truth)
    plain, weighed = (push_on_the_rare_class(ClassLoss(2, own), strokes) for own in (False, True))
    assert abs(weighed - wanted) < abs(plain - wanted) / 3


def test_the_log_loss_skips_unknown_depths():
    truth = np.array([[[2.0, 0.0, 1.0]]], np.float32)
    gradient, _ = LogLoss().gradient(np.log([[[[1.0, 9.0, 1.05]]]]), truth)
    assert 3 * gradient.ravel() == pytest.approx([-1, 0, np.log(1.05) / 0.4])


def test_orthogonalising_keeps_the_directions_and_levels_their_sizes():
    matrix = normal(0, 40, 12) * np.geomspace(1, 0.1, 12, dtype=np.float32)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    middle = left.T @ orthogonalised(matrix) @ right.T
    assert middle == pytest.approx(np.diag(np.diag(middle)), abs=1e-3)
    assert np.diag(middle) == pytest.approx(1, abs=0.35)
