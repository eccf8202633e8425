"""Tiles, their blending, the shift by the CRF, and Boundary IoU."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_erosion, gaussian_filter, zoom
from scipy.special import softmax

from holistic import probabilities
from holistic.evaluation.measures import joint_tables
from holistic.evaluation.outcomes import pixel_outcome
from holistic.joint.shift import Shift, choose_shift, sample_pixels, thick_classes
from holistic.probabilities import ProbabilityMap
from holistic.sample import Category
from holistic.windows import OVERLAP, Window, tiles
from projects import figure


def smooth_logits(classes, shape, seed=0):
    noise = np.random.default_rng(seed).standard_normal((classes, *shape), np.float32)
    return 25 * gaussian_filter(noise, (0, 4, 4))


@given(st.integers(1, 3000), st.integers(1, 3000))
def test_tiles_cover_a_picture_and_overlap(height, width):
    windows = tiles((height, width), 560)
    assert len({window.shape for window in windows}) == 1
    assert max(windows[0].shape) <= 560
    for length, spans in (
        (height, sorted({(w.top, w.bottom) for w in windows})),
        (width, sorted({(w.left, w.right) for w in windows})),
    ):
        assert (spans[0][0], spans[-1][1]) == (0, length)
        assert all(a[1] - b[0] >= OVERLAP for a, b in itertools.pairwise(spans))


@pytest.mark.parametrize("on_disk", [False, True])
def test_tiles_give_the_whole_pictures_probabilities_at_full_size(monkeypatch, on_disk):
    monkeypatch.setattr(probabilities, "_BYTES_IN_MEMORY", 0 if on_disk else 10**9)
    monkeypatch.setattr(probabilities, "_BLOCK", 100)
    logits = smooth_logits(5, (170, 260))
    logits[3] -= 100
    found = ProbabilityMap(5, (170, 260), (425, 650))
    for window in tiles((170, 260), 130):
        found.add(window, logits[:, *window.slices])
    found = pickle.loads(pickle.dumps(found)) if on_disk else found
    planes = [zoom(p, 2.5, order=1, mode="nearest", grid_mode=True) for p in softmax(logits, 0)]
    array, (labels, confidence) = found.array(), found.best()
    assert np.abs(array - np.dstack(planes)).max() < 0.015
    assert np.abs(array.sum(axis=2) - 1).max() < 1e-5
    assert (labels == array.argmax(axis=2)).mean() > 0.9999
    assert np.abs(confidence / 255 - array.max(axis=2)).max() < 0.003


def test_tiles_that_disagree_leave_no_seam():
    found = ProbabilityMap(2, (8, 400), (8, 400))
    for window, lead in zip(tiles((8, 400), 250), (3, -3), strict=True):
        found.add(window, np.float32([lead, 0])[:, None, None] * np.ones(window.shape, np.float32))
    row = found.array()[0, :, 0]
    assert row[0] > 0.94 > 0.06 > row[-1]
    assert np.abs(np.diff(row)).max() < 0.04


def held_out(belief_of, photos=30, sharpness=1.0):
    """Photos of four striped segments, whose pixels are calibrated once divided by `sharpness`."""
    rng, samples, beliefs = np.random.default_rng(0), [], []
    segment = np.arange(4, dtype=np.uint8).repeat(8)[:, None].repeat(32, axis=1)
    for _ in range(photos):
        true = rng.integers(3, size=4).astype(np.uint8)
        logits = sharpness * (np.eye(3)[true[segment]] + rng.normal(size=(32, 32, 3)))
        pooled = np.log(softmax(logits, 2).reshape(4, -1, 3).mean(axis=1))
        samples.append(
            sample_pixels(np.moveaxis(logits, 2, 0), true[segment], segment, pooled, 8, rng)
        )
        beliefs.append(0.1 / 3 + 0.9 * np.eye(3)[belief_of(true, rng)])
    return samples, beliefs


def test_beliefs_get_weight_only_if_they_help_on_held_out_photos():
    moved = np.ones(3, bool)
    assert choose_shift(*held_out(lambda true, rng: true), moved).belief >= 1
    useless = choose_shift(*held_out(lambda true, rng: rng.integers(3, size=4)), moved)
    assert (useless.belief, useless.pooled) == (0, 0)


def test_calibration_undoes_overconfidence_and_sampling_keeps_the_counts():
    samples, beliefs = held_out(lambda true, rng: rng.integers(3, size=4), sharpness=3.0)
    assert sum(sample.weight.sum() for sample in samples) == pytest.approx(30 * 32 * 32, rel=0.03)
    assert choose_shift(samples, beliefs, np.ones(3, bool)).sharpness == pytest.approx(1 / 3, 0.1)


def test_a_class_thinner_than_its_segments_is_not_erased():
    areas = np.array([[0.47, 0.0, 0.03], [0.0, 0.48, 0.02]])
    moved = thick_classes([areas])
    assert moved.tolist() == [True, True, False]
    offsets = Shift(2.0, 0.0, moved).offsets(np.eye(3)[[0, 1]], np.log(2 * areas + 1e-6))
    assert offsets[0, 2] == offsets[0, 0] > offsets[0, 1]


def test_boundary_iou_matches_eroding_each_class():
    true, found = (smooth_logits(3, (90, 120), seed) for seed in (0, 1))
    truth, labels = (x.argmax(axis=0).astype(np.uint8) for x in (true, true + 0.3 * found))

    def band(region):
        return region & ~binary_erosion(region, np.ones((3, 3)), iterations=3)  # 2% of 150.

    pairs = [(band(truth == k), band(labels == k)) for k in range(3)]
    expected = 100 * np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs])
    outcomes = [pixel_outcome("a", ("full", None), labels, truth)]
    classes = [Category(k, str(k), "#000000") for k in range(3)]
    table = joint_tables([outcomes], classes, 0)["segmentation"]
    assert figure(table, "full", "boundary_iou") == pytest.approx(expected)
    assert expected < figure(table, "full", "mean_iou")


def test_a_window_of_resized_labels_is_that_part_of_the_whole():
    labels = smooth_logits(4, (31, 57)).argmax(axis=0)
    window = Window(7, 20, 60, 99)
    whole = Window.whole((80, 100)).labels_from(labels, (80, 100))
    assert (window.labels_from(labels, (80, 100)) == whole[window.slices]).all()
