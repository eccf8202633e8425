import itertools

import numpy as np
import pytest
from scipy import ndimage
from sklearn.linear_model import Ridge
from sklearn.metrics import jaccard_score, mutual_info_score, recall_score

from holistic.evaluation.measures import segmentation_measures
from holistic.evaluation.outcomes import pixel_outcome
from holistic.features.codebook import Codebook, fisher_sums
from holistic.features.dense import root_sift
from holistic.features.gist import gist
from holistic.features.vocabulary import WordMaps
from holistic.joint.cooccurrence import chow_liu
from holistic.learners.linear import Linear, ridge_by_fold
from holistic.probabilities import enlarge
from holistic.sample import resize_labels
from holistic.scenes.pyramid import local_codes
from holistic.segments.boundaries import measure_cues
from holistic.segments.contours import contour_map, thresholds_for
from holistic.segments.hierarchy import build_hierarchy
from holistic.segments.pooling import pool
from holistic.unaries.boosting import boost
from holistic.unaries.textonboost import REACH, TextonBoost, textonboost_scores
from projects import scenes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_segments_are_connected_nested_and_follow_the_truth():
    ((_, _, image, labels),) = scenes(1)
    cues = measure_cues(image)
    regions = build_hierarchy(cues, cues.gradients[0].sum(axis=2), None).regions([30, 9, 1])
    assert (regions.levels.max(axis=1) + 1).tolist() == [30, 9, 1]
    for level in regions.levels:
        assert all(ndimage.label(level[regions.segment] == k)[1] == 1 for k in set(level))
    assert regions.class_areas(labels.mask, 9).max(axis=1).sum() > 0.96 * labels.mask.size


def test_contour_regions_end_at_edges_stronger_than_the_threshold():
    """Three bands, with a weak edge at column 20 and a strong one at column 40."""
    image = np.repeat(np.uint8([60, 90, 240]), 20)[None, :, None].repeat(30, 0).repeat(3, 2)
    inputs = sum(maps.shape[2] for maps in measure_cues(image).gradients)
    found = contour_map(image, Linear(np.eye(inputs, 1, dtype=np.float32), np.float32([-3])))
    thresholds = thresholds_for([found], [3, 2])
    regions = found.regions(thresholds)
    assert (np.diff(found.strengths) >= 0).all()
    for level, edges in zip(regions.levels, ([20, 40], [40]), strict=True):
        changes = np.flatnonzero(np.diff(level[regions.segment[15]].astype(int))) + 1
        assert changes == pytest.approx(edges, abs=1)


def test_pooling_from_a_coarser_grid(rng):
    region, maps = rng.integers(5, size=(17, 23)), rng.random((5, 6, 3), np.float32)
    fine = resize_labels(maps, region.shape)
    assert pool(region, 5, maps) == pytest.approx(
        np.array([fine[region == k].sum(axis=0) for k in range(5)]), rel=1e-5
    )


def test_enlarging_is_the_argmax_of_bilinear_votes(rng):
    labels = rng.integers(3, size=(6, 7), dtype=np.uint8)
    votes = np.array(
        [
            ndimage.zoom(1.0 * (labels == k), 7, order=1, mode="nearest", grid_mode=True)
            for k in range(3)
        ]
    )
    assert np.take_along_axis(votes, enlarge(labels, (42, 49))[None], 0)[0] == pytest.approx(
        votes.max(axis=0)
    )


def test_texture_layout_features_count_words_in_rectangles(rng):
    words = rng.integers(3, size=(1, 30, 31)).astype(np.uint16)
    model = TextonBoost(
        np.array([[2, -3, 1, 2, 7]]),
        np.array([9], np.uint16),
        np.float32([[5, -5]]),
        np.float32([0, 5]),
    )
    padded = np.pad(words[0] == 2, REACH, "symmetric")
    counts = [
        [
            padded[y + REACH - 3 : y + REACH + 2, x + REACH + 1 : x + REACH + 7].sum()
            for x in range(31)
        ]
        for y in range(30)
    ]
    assert (
        textonboost_scores(WordMaps(words, 3), model).negative_log.argmin(axis=2)
        == (np.array(counts) <= 9)
    ).all()


def test_boosting_finds_the_informative_features(rng):
    features = rng.integers(8, size=(30, 3000), dtype=np.uint8)
    label = (features[4] > 2).astype(np.uint8) + (features[9] > 5) * np.uint8(2)
    stumps = boost(features[:, :2000].copy(), label[:2000], 4, 40, 0.5, rng)
    scores = (stumps.level < features[stumps.feature, 2000:].T) @ stumps.votes + stumps.bias
    assert (scores.argmax(axis=1) == label[2000:]).all()


def test_descriptors_follow_orientation():
    stripes = np.float32(50 + 40 * np.sin(np.arange(64) / 2)) * np.ones((64, 1), np.float32)
    for image, bins in ((stripes, [0, 4]), (stripes.T.copy(), [2, 6])):
        energy = root_sift(image, 4).reshape(-1, 16, 8) ** 2
        assert energy[..., bins].sum(axis=(1, 2)) == pytest.approx(1, abs=0.02)
        assert (
            gist(np.dstack([image] * 3).astype(np.uint8))
            .reshape(4, 8, 16)
            .sum(axis=(0, 2))
            .argmax()
            == 2 * bins[0]
        )


def test_fisher_sums_and_local_codes_equal_their_formulas(rng):
    points, centres, spreads = (rng.random((n, 6), np.float32) + 0.5 for n in (50, 9, 9))
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    word, expected = distances.argmin(axis=1), np.zeros((9, 2, 6))
    residual = (points - centres[word]) / spreads[word]
    np.add.at(expected, word, np.stack([residual, (residual**2 - 1) / 2**0.5], axis=1))
    sums = fisher_sums(points, np.zeros(50, np.uint8), 1, Codebook(None, None, centres, spreads))
    assert sums[0] == pytest.approx(expected.ravel(), abs=1e-4)
    chosen, codes = local_codes(points, centres, -distances)
    assert (chosen == distances.argsort(axis=1)[:, :5]).all()
    local = (centres[chosen[0]] - points[0]) @ (centres[chosen[0]] - points[0]).T
    solved = np.linalg.solve(local + 0.01 * np.trace(local) * np.eye(5), np.ones(5))
    assert codes[0] == pytest.approx(solved / solved.sum(), abs=1e-4)


@pytest.mark.parametrize("width", [5, 90])
def test_ridge_by_fold_equals_separate_fits(rng, width):
    inputs = rng.normal(size=(80, width))
    targets = rng.normal(size=(80, 2))
    weight = rng.random(80) + 0.5
    fold = np.arange(80) // 20
    centre = np.average(inputs, 0, weight)
    level = np.average(targets, 0, weight)
    for left_out, model in enumerate(ridge_by_fold(inputs.copy(), targets, weight, fold, 2.0)):
        kept = fold != left_out
        oracle = Ridge(2.0, fit_intercept=False).fit(
            inputs[kept] - centre, targets[kept] - level, weight[kept]
        )
        assert model(inputs) == pytest.approx(oracle.predict(inputs - centre) + level)


def test_chow_liu_equals_exhaustive_search(rng):
    for _ in range(5):
        present = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)) > 0.3

        def information(edges, present=present):
            tables = (np.histogram2d(present[:, a], present[:, b], 2)[0] for a, b in edges)
            return sum(mutual_info_score(None, None, contingency=2 * table + 1) for table in tables)

        def spans(edges):
            return np.linalg.matrix_rank([np.eye(5)[a] - np.eye(5)[b] for a, b in edges]) == 4

        trees = filter(spans, itertools.combinations(itertools.combinations(range(5), 2), 4))
        assert information(chow_liu(present, np.arange(5)).edges) == pytest.approx(
            max(map(information, trees))
        )


def test_segmentation_metrics_agree_with_scikit_learn(rng):
    truth = rng.choice(np.uint8([0, 1, 3, 255]), (3, 20, 20))
    labels = np.where(
        rng.random(truth.shape) < 0.5, truth % 4, rng.integers(4, size=truth.shape)
    ).astype(np.uint8)
    measures = segmentation_measures(
        ("x", None),
        [
            pixel_outcome("", ("x", None), *pair).confusion
            for pair in zip(labels, truth, strict=True)
        ],
        "abcd",
        np.ones((1, 3)),
    )
    true = truth[truth < 255]
    predicted = labels[truth < 255]
    shown = {"labels": [0, 1, 3], "average": "macro"}
    expected = [
        recall_score(true, predicted, **shown),
        (true == predicted).mean(),
        jaccard_score(true, predicted, **shown),
    ]
    assert [m.summary[0] / 100 for m in measures] == pytest.approx(expected)
