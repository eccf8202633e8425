"""From pixels to instances, given a dense head that is right."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

from cells import scattered
from holistic.boxes import extent
from holistic.dense.losses import INTERIOR_LEVELS
from holistic.detection.detections import Detections
from holistic.instances import fragments
from holistic.instances.grouper import Cues, Lesson, fit_grouper
from holistic.instances.matching import Overlaps, match_masks, true_areas
from holistic.instances.shapes import from_shapes
from holistic.instances.truth import instances_in, interior_of
from holistic.pipeline.objects import fragments_of
from holistic.pipeline.pixels import DenseOutputs
from holistic.probabilities import ProbabilityMap
from holistic.sample import VOID
from holistic.windows import tiles


def observed(numbers, rng, shape=None):
    """A head's noisy outputs, added in tiles."""
    interior = interior_of(numbers.astype(np.int32))
    share = (np.where(interior == VOID, 0, interior) / INTERIOR_LEVELS).clip(0.02, 0.98)
    noise = ndimage.gaussian_filter(rng.normal(0, 2.5, numbers.shape), 1.5)
    outputs = np.array(
        [4.0 * (numbers == 0), 4.0 * (numbers > 0), np.log(share / (1 - share)) + noise]
    )
    found = DenseOutputs.empty(2, numbers.shape, shape or numbers.shape, has_interior=True)
    for window in tiles(numbers.shape, 150):
        found.add(window, outputs[:, *window.slices])
    return found


def cut(found):
    return fragments_of(found.classes, found.interior, [1])


@pytest.fixture(scope="module")
def grouper():
    rng, lessons = np.random.default_rng(0), []
    for _ in range(4):
        numbers = scattered(30, rng, (200, 200))
        truth, own = instances_in(np.uint8(numbers > 0), [1], numbers), cut(observed(numbers, rng))
        overlaps = Overlaps.of(own.picture(), truth.numbers)
        lessons.append(Lesson(own, None, overlaps, truth.label, true_areas(truth)))
    return fit_grouper(lessons, seed=0)


@pytest.mark.parametrize("block", [1024, 37])
def test_touching_objects_come_apart_and_stay_whole_across_blocks(grouper, monkeypatch, block):
    monkeypatch.setattr(fragments, "_BLOCK", block)
    numbers = scattered(60, rng := np.random.default_rng(1), (260, 330))
    found = observed(numbers, rng)
    labels, own = found.classes.best()[0], cut(found)
    assert len(own.kind) > 1.5 * numbers.max() > 5 * grouper(own, None, separate=False).accepted
    instances, truth = grouper(own, None), instances_in(labels, [1], numbers)
    overlaps = Overlaps.of(instances.whole(labels)[0], truth.numbers)
    hit, fit = match_masks(overlaps, instances.label, truth.label, true_areas(truth))
    assert abs(instances.accepted - int(numbers.max())) <= 1
    assert hit.sum() >= numbers.max() - 1
    assert fit[hit > 0].mean() > 0.93


def test_at_full_size_instances_have_their_class_and_their_extent(grouper):
    numbers = scattered(20, rng := np.random.default_rng(2), (140, 160))
    found = observed(numbers, rng, shape=(487, 571))
    labels, instances = found.classes.best()[0], grouper(cut(found), None)
    whole, extents = instances.whole(labels)
    assert np.array_equal(whole > 0, labels == 1)
    assert extents.corners.tolist() == [[*extent(whole == k + 1)] for k in range(whole.max())]
    assert extents.areas.tolist() == np.bincount(whole.ravel())[1:].tolist()


def test_a_picture_without_objects_has_no_instances(grouper):
    found = observed(np.zeros((40, 50), np.uint16), np.random.default_rng(0))
    for instances in (grouper(cut(found), None), from_shapes(cut(found), np.zeros(0))):
        assert instances.accepted == instances.whole(found.classes.best()[0])[0].max() == 0


@pytest.mark.parametrize("seed", range(5))
def test_fragments_have_the_statistics_and_contacts_of_their_pixels(seed, monkeypatch):
    monkeypatch.setattr(fragments, "_BLOCK", 3 + 3 * seed)
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=(5, 6)).repeat(3, 0).repeat(2, 1).astype(np.int32)
    interior = rng.integers(4, size=kind.shape).astype(np.float32) / 4
    found = fragments.cut(
        kind.shape, lambda window: [own[window.slices].copy() for own in (kind, interior, interior)]
    )
    numbers = found.picture()
    assert np.array_equal(np.append(0, found.kind)[numbers], kind)
    regions, touching = [numbers == k + 1 for k in range(numbers.max())], set()
    for row, region in enumerate(regions):
        assert ndimage.label(region, np.ones((3, 3)))[1] == 1
        assert tuple(found.groups.corners[row]) == extent(region)
        assert found.groups.centre[row] == pytest.approx(np.argwhere(region).mean(0)[::-1] + 0.5)
        assert found.groups.peak[row] == interior[region].max()
        around = ndimage.binary_dilation(region, np.ones((3, 3))) & (kind == found.kind[row])
        touching |= {(row, other - 1) for other in numbers[around].tolist() if other - 1 > row}
    assert set(map(tuple, found.contacts.pairs.tolist())) == touching


@pytest.mark.parametrize("seed", range(20))
def test_connected_items_are_those_of_scipy(seed):
    pairs = np.random.default_rng(seed).integers(40, size=(2 * seed, 2))
    expected = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (40, 40)))[1]
    assert np.array_equal(fragments.connected(40, pairs), expected)


def test_cues_are_interpolated_between_the_patches_centres():
    y, x = np.indices((3, 4))
    cues = Cues(np.dstack([x, y]), np.array([-10, 0, 30, 60]), *np.zeros((3, 0)))
    places = np.array([[-5, 10], [2, 25], [100, -3]])
    assert cues.at(places) == pytest.approx(np.array([[0, 0], [0.7, 0.75], [3, 0]]))


def test_shape_masks_divide_a_piece_and_specks_are_no_objects():
    labels = np.zeros((60, 100), np.uint8)
    labels[10:30, 10:54] = labels[38:58, 70:90] = labels[50:52, 5:7] = 1
    left, right = np.tile(np.linspace([255, 0], [0, 255], 24).T[:, None], (1, 24, 1))
    corners = np.array([[10.0, 10, 36, 30], [24, 10, 50, 30]])
    boxes = Detections(corners, np.ones(2, int), *np.ones((2, 2)), np.uint8([left, right]))
    pixels = ProbabilityMap.certain(labels, 2, labels.shape)
    instances = from_shapes(fragments_of(pixels, None, [1], boxes), np.array([0.6, 0.9]))
    _, extents = instances.whole(labels)
    assert instances.accepted == 3
    expected = [[30, 10, 54, 30], [10, 10, 30, 30], [70, 38, 90, 58]]
    assert np.abs(extents.corners[:3] - expected).max() <= 1
    assert instances.probability[:2].tolist() == [0.9, 0.6]
