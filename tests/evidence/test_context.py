import numpy as np

from holistic.boxes import Boxes
from holistic.detection.context import fit_context_rescorer
from holistic.detection.detections import MASK_SIDE, Detections, suppress_by_class

BOAT, SHEEP, GULL = range(3)


def image(rng, at_sea):
    """A boat's box scores the same either way, but is right only beside a sure gull."""
    label = np.array([GULL if at_sea else SHEEP, BOAT])
    corners = np.array([[0.0, 0, 20, 20], [40, 40, 90, 80]])
    score = np.array([1.0, -0.5]) + rng.normal(0, 0.1, 2)
    found = Detections(corners, label, score, score + 2, np.zeros((2, MASK_SIDE, MASK_SIDE)))
    true = 1 + at_sea
    return found, Boxes(corners[:true], label[:true], np.zeros(true, bool))


def test_context_decides_between_boxes_of_equal_score():
    rng = np.random.default_rng(0)
    found, truth = zip(*(image(rng, n % 2) for n in range(20)), strict=True)
    rescorer = fit_context_rescorer(found, [(100, 100)] * 20, truth, 3)
    on_land, at_sea = (rescorer(image(rng, at_sea)[0], (100, 100)) for at_sea in (0, 1))
    assert on_land.score[on_land.label == BOAT] < 0 < at_sea.score[at_sea.label == BOAT]


def test_only_a_better_box_of_the_same_class_suppresses():
    corners = np.array([[0.0, 0, 10, 10], [0, 0, 10, 9], [0, 0, 10, 10], [0, 0, 3, 3]])
    kept = suppress_by_class(corners, np.array([0, 0, 1, 0]), np.array([1.0, 2, 0, 0]))
    assert kept.tolist() == [False, True, True, True]
