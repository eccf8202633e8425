"""Compiled kernels of the image stages, against slow and obvious versions."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from holistic.detection.footprints import _footprints
from holistic.detection.roots import _peaks
from holistic.features import dense, filters
from holistic.features.codebook import nearest, power_normalise
from holistic.segments.hierarchy import _basins
from holistic.segments.pooling import borders, count_pairs
from holistic.unaries import boosting
from holistic.unaries.textonboost import REACH, _levels_at


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_orientation_planes_share_a_gradient_between_two_bins(rng):
    magnitude, turns = rng.random((2, 5, 7), np.float32)
    expected = np.zeros((3, 4, 8))
    for y, x, k in np.ndindex(5, 7, 8):
        distance = abs((8 * turns[y, x] - k + 4) % 8 - 4)
        expected[y // 2, x // 2, k] += magnitude[y, x] * max(1 - distance, 0)
    found = dense._orientation_planes(magnitude, np.float32(2 * np.pi) * turns)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("spacing", "offsets"), [(1, [-1, 0, 1, 2]), (2, [-2, 0, 2, 4])])
def test_descriptors_gather_bins_around_each_site(rng, spacing, offsets):
    planes = rng.random((7, 9, 3), np.float32)
    padded, around = np.pad(planes, ((9, 9), (9, 9), (0, 0)), "edge"), 9 + np.array(offsets)
    expected = [padded[2 * y + around][:, 2 * x + around].ravel() for y, x in np.ndindex(4, 5)]
    assert (dense._gather(planes, spacing, 2, 4, 5) == expected).all()


def test_normalisations_and_nearest_words(rng):
    rows = rng.normal(size=(20, 9)).astype(np.float32)
    roots = np.sign(rows) * np.sqrt(abs(rows))
    unit = roots / np.linalg.norm(roots, axis=1, keepdims=True)
    assert power_normalise(rows) == pytest.approx(unit, abs=1e-6)
    distances = np.linalg.norm(rows[5:, None] - rows[:5], axis=2)
    assert (nearest(rows[5:], rows[:5]) == distances.argmin(axis=1)).all()
    counts = abs(rows)
    expected = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 7))
    dense._root_normalise(counts, 7.0)
    assert counts == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("radius", [1, 3])
def test_binary_patterns_count_arcs_of_brighter_neighbours(rng, radius):
    light = 3 * rng.random((10, 13), np.float32)
    padded, expected = np.pad(light, radius, "edge"), np.zeros((3, 4, 10))
    ring = np.array([(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]) * radius
    for y, x in np.ndindex(light.shape):
        brighter = padded[y + ring[:, 0], x + ring[:, 1]] > light[y, x] + 0.3
        one_arc = (brighter != np.roll(brighter, 1)).sum() <= 2
        expected[y // 4, x // 4, brighter.sum() if one_arc else 9] += 1 / 16
    assert filters._count_patterns(light, radius, filters._PATTERN) == pytest.approx(expected)


def test_basins_follow_the_steepest_descent(rng):
    heights = np.pad(rng.random((9, 11), np.float32), 1, constant_values=np.inf)

    def sink(y, x):
        steps = [(y, x), (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)]
        lowest = min(steps, key=heights.__getitem__)
        return lowest if lowest == (y, x) else sink(*lowest)

    sinks = [sink(y + 1, x + 1) for y, x in np.ndindex(9, 11)]
    basin, count = _basins(heights)
    assert count == len(set(sinks))
    assert basin.ravel().tolist() == [sorted(set(sinks)).index(own) for own in sinks]


def test_borders_and_pair_counts(rng):
    region, mask = rng.integers(4, size=(8, 9)), rng.choice(np.uint8([0, 1, 2, 255]), (8, 9))
    neighbours = [pair for line in [*region, *region.T] for pair in itertools.pairwise(line)]
    lengths = Counter((min(pair), max(pair)) for pair in neighbours if pair[0] != pair[1])
    assert {(a, b): n for a, b, n in zip(*borders(region, 4), strict=True)} == lengths
    expected = [[((region == r) & (mask == k)).sum() for k in range(3)] for r in range(4)]
    assert count_pairs(region, mask, 4, 3).tolist() == expected


def test_footprints_sum_a_mask_and_a_ring_by_segment(rng):
    segment = rng.integers(4, size=(16, 18), dtype=np.uint8)
    mask = rng.integers(256, size=(4, 4), dtype=np.uint8)
    masked, ring = np.zeros((2, 16, 18))
    masked[4:12, 6:14] = np.kron(mask / 255, np.ones((2, 2)))
    ring[2:15, 4:17] = 1  # A quarter of the side, up to and including the cell at its far end.
    ring[4:12, 6:14] = 0
    expected = [np.bincount(segment.ravel(), part.ravel()) / (16 * 18) for part in (masked, ring)]
    found = _footprints(segment, 4, np.array([[6.0, 4, 14, 12]]), mask[None])
    assert found[:, 0] == pytest.approx(np.array(expected), abs=1e-6)


def test_peaks_are_local_maxima_of_each_level(rng):
    # As in a response, the last row and column are where the filter does not fit.
    levels = [
        np.pad(rng.random(shape, np.float32), (0, 1), constant_values=-np.inf)
        for shape in ((7, 9), (4, 5))
    ]
    cross = ndimage.generate_binary_structure(2, 1)
    peaks = [(ndimage.maximum_filter(a, footprint=cross) == a) & np.isfinite(a) for a in levels]
    found = _peaks(
        np.concatenate(levels, axis=None), np.array([0, 80, 110]), np.array([[8, 10], [5, 6]])
    )
    assert found.tolist() == np.flatnonzero(np.concatenate(peaks, axis=None)).tolist()


def test_training_features_quantise_word_counts(rng):
    words = rng.integers(3, size=(1, 10 + 2 * REACH, 12 + 2 * REACH)).astype(np.uint16)
    layouts = np.array(
        [[0, -2, -3, 3, 2], [0, 1, 1, 4, 9], [2, -REACH, 0, -20, 5], [3, 0, 0, 2, 2]]
    )
    limits, cells = np.tile(np.arange(0, 14, 2, dtype=np.uint16), (4, 1)), np.arange(0, 120, 7)
    expected = np.zeros((4, len(cells)))
    for row, (word, top, left, bottom, right) in enumerate(layouts):
        for column, cell in enumerate(cells):
            y, x = REACH + cell // 12, REACH + cell % 12
            count = (words[0, y + top : y + bottom, x + left : x + right] == word).sum()
            expected[row, column] = (count > limits[row]).sum()
    assert (_levels_at(words, 4, layouts, limits, cells) == expected).all()


def test_a_round_of_boosting_is_a_newton_step(rng):
    posterior = rng.dirichlet(np.ones(8), 200).astype(np.float32)
    values = rng.integers(8, size=200, dtype=np.uint8)
    label = np.where(values > 4, 0, rng.integers(8, size=200)).astype(np.uint8)
    gradient, curvature = np.eye(8)[label] - posterior, posterior * (1 - posterior)
    derivatives = boosting._derivatives(posterior, label)
    assert derivatives == pytest.approx(np.hstack([gradient, curvature]), abs=1e-6)

    def newton(side):
        return gradient[side].sum(axis=0) / (curvature[side].sum(axis=0) + 4)

    gains = [
        sum(newton(side) @ gradient[side].sum(axis=0) for side in (values <= level, values > level))
        for level in range(7)
    ]
    gain, level = boosting._best_split(values, derivatives, 4.0)
    assert (gain, level) == (pytest.approx(max(gains), rel=1e-4), np.argmax(gains))
    high = values > level
    votes = 0.3 * np.clip([newton(~high), newton(high)], -2, 2)
    updated = posterior * np.exp(votes[high.astype(int)])
    assert boosting._step(high.view(np.uint8), posterior, label, 0.3) == pytest.approx(
        votes, abs=1e-5
    )
    assert posterior == pytest.approx(updated / updated.sum(axis=1, keepdims=True), abs=1e-5)
