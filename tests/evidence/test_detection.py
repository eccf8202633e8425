import itertools

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.signal import correlate

from holistic.boxes import Boxes, match
from holistic.datasets import demo
from holistic.datasets.ingest import ingest
from holistic.detection.box_cues import BoxCues
from holistic.detection.latent_svm import fit_part_models
from holistic.detection.parts import SHIFT_SCALE, score_placements
from holistic.detection.roots import root_responses, shortlist
from holistic.evaluation.precision import average_precision, recall_at
from holistic.features.colour import colour_bins
from holistic.features.hog import MIRRORED, OCTAVE, hog, hog_pyramid, mirror
from holistic.tasks.event import fit_counter

IMAGE = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)


def test_box_cues_equal_sums_over_the_box():
    bins = colour_bins(IMAGE, (16, 21))
    middle = bins[4:12, 7:14].sum(axis=(0, 1))
    surround = bins[:, 2:19].sum(axis=(0, 1)) - bins[2:14, 5:16].sum(axis=(0, 1))
    colours = [6 * np.sqrt(part / (part.sum() + 0.1)) for part in (middle, surround)]
    size = (0.5 * 0.75) ** 0.5
    (cues,) = BoxCues(IMAGE)(np.array([[32.0, 12, 96, 84]]))
    assert cues == pytest.approx(
        [*np.ravel(colours), 4 * np.log(size), 8 * size, 0, 0, 0], abs=1e-3
    )


def test_hog_equals_the_definition():
    image = IMAGE[:24, :28].astype(float)
    sums = np.zeros((6, 7, 18))
    for y, x in itertools.product(range(1, 23), range(1, 27)):
        dx, dy = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
        channel = np.hypot(dx, dy).argmax()
        rows, columns = (
            np.maximum(1 - abs((p + 0.5) / 4 - 0.5 - np.arange(n)), 0) for p, n in ((y, 6), (x, 7))
        )
        direction = round(np.arctan2(dy[channel], dx[channel]) * 9 / np.pi) % 18
        sums[..., direction] += np.outer(rows, columns) * np.hypot(dx, dy)[channel]
    unsigned = sums[..., :9] + sums[..., 9:]
    norms = [np.sqrt((unsigned[y : y + 2, x : x + 2] ** 2).sum()) for y in (1, 2) for x in (2, 3)]
    clipped = np.minimum(np.append(sums[2, 3], unsigned[2, 3]) / np.array(norms)[:, None], 0.2)
    expected = [*clipped.sum(axis=0) / 2, *clipped[:, :18].sum(axis=1) / 18**0.5, 0]
    assert hog(IMAGE[:24, :28])[2, 3] == pytest.approx(expected, abs=1e-4)


def test_mirrored_features_are_those_of_the_mirror_image():
    assert np.abs(hog(IMAGE[:, ::-1]) - mirror(hog(IMAGE))).mean() < 1e-3


def test_roots_and_parts_equal_plain_correlation():
    rng, pyramid = np.random.default_rng(1), hog_pyramid(IMAGE)
    root, part = (rng.normal(size=(*size, 32)).astype(np.float32) for size in ((4, 6), (5, 5)))
    (response,) = root_responses(pyramid, [root])
    level = pyramid.level(OCTAVE)
    plain = correlate(level, root, "valid")[..., 0]
    batched = response[0, : len(level) * level.shape[1]].reshape(level.shape[:2])
    assert batched[: len(plain), : plain.shape[1]] == pytest.approx(plain, abs=1e-3)

    weights = np.concatenate([root.ravel(), part.ravel(), [0.5, -2, -1, -3]], dtype=np.float32)
    placements = np.vstack([[OCTAVE, 6, 7, 0], shortlist(pyramid, response, 20)])
    features = np.empty((21, len(weights)), np.float32)
    arguments = (
        (pyramid.cells, pyramid.start, pyramid.sizes),
        (4, 6),
        np.array([[1, 2]]),
        weights,
        placements,
    )
    scores, _ = score_placements(*arguments, 1, MIRRORED, features)
    assert features @ weights == pytest.approx(scores, abs=1e-3)
    fine = correlate(pyramid.level(0), part, "valid")[..., 0]

    def with_part(down, across, reach):
        moves = np.arange(-reach, reach + 1)
        dx, dy = (moves - 2 * across) * SHIFT_SCALE, (moves[:, None] - 2 * down) * SHIFT_SCALE
        near = fine[11 + moves[:, None], 14 + moves] + 0.5 * dx - 2 * dx**2 - dy - 3 * dy**2
        return plain[6 + down, 7 + across] + near.max()

    moves = itertools.product((-1, 0, 1), repeat=2)
    assert scores[0] == pytest.approx(max(with_part(*move, 5) for move in moves), abs=1e-3)
    fixed, _ = score_placements(*arguments, 0, MIRRORED, features)
    assert fixed[0] == pytest.approx(with_part(0, 0, 3), abs=1e-3)


def test_average_precision_agrees_with_pycocotools():
    rng = np.random.default_rng(2)
    objects = np.array([[100 * k, 0, 50, 50] for k in range(30)], float)
    found, scores = objects[rng.integers(30, size=80)] + rng.normal(0, 8, (80, 4)), rng.random(80)
    truth = COCO()
    common = {"image_id": 1, "category_id": 1, "iscrowd": 0, "area": 2500}
    annotations = [{"id": k + 1, "bbox": list(box), **common} for k, box in enumerate(objects)]
    truth.dataset = {
        "info": {},
        "images": [{"id": 1}],
        "categories": [{"id": 1}],
        "annotations": annotations,
    }
    truth.createIndex()
    results = truth.loadRes(
        [{"bbox": list(b), "score": s, **common} for b, s in zip(found, scores, strict=True)]
    )
    oracle = COCOeval(truth, results, "bbox")
    # Sampled once at each step of recall, COCO's mean is the whole area under the curve.
    oracle.params.iouThrs, oracle.params.recThrs = np.array([0.5]), (np.arange(30) + 0.5) / 30
    oracle.evaluate()
    oracle.accumulate()
    objects[:, 2:] += objects[:, :2]
    found[:, 2:] += found[:, :2]
    hit = match(found, np.zeros(80), scores, Boxes(objects, np.zeros(30), np.zeros(30, bool)))
    ours = average_precision(hit[np.argsort(-scores)] > 0, np.ones((1, 80)), np.array([30]))
    assert ours[0] == pytest.approx(oracle.eval["precision"][0, :, 0, 0, -1].mean())


def test_difficult_objects_and_recall_at_a_false_positive_count():
    truth = Boxes.from_rows([(0, 0, 9, 9, 1, False), (20, 0, 29, 9, 1, True)])
    assert match(truth.corners[[0, 0, 1]], np.ones(3), np.array([1, 2, 3]), truth).tolist() == [
        0,
        1,
        -1,
    ]
    hit = np.array([1, 0, 1, 0, 1], bool)
    assert recall_at(hit, np.ones((2, 5)), np.array([4, 4]), np.array([0, 1])).tolist() == [
        0.25,
        0.5,
    ]


def test_the_event_module_counts_what_a_trained_detector_finds():
    catalogue = demo.catalogue(None, {"count": 140})
    samples, car = ingest(catalogue, catalogue.entries, 320)[0], demo.NAMES.index("car")
    detector = fit_part_models(
        samples[:56], {car: "car"}, components=1, rounds=2, cost=0.01, seed=0
    )
    counter = fit_counter(detector, samples[56:100], 0)
    absent = np.array([counter(sample.image).counts[0] for sample in samples[100:]])
    shown = np.array([car in sample.boxes.label for sample in samples[100:]])
    assert absent[shown].mean() < 0.2
    assert absent[~shown].mean() > 0.6
