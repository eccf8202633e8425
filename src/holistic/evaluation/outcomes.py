"""What one method got right and wrong on one image. Every table is computed from these."""

from dataclasses import dataclass

import cv2
import numpy as np

from holistic.boxes import match
from holistic.evaluation.instances import MaskOutcome
from holistic.probabilities import enlarge
from holistic.sample import VOID, Sample
from holistic.segments.pooling import count_pairs

_BOUNDARY_SHARE = 0.02

RowKey = tuple[str, str | None]
"""A table row's method and variant."""
AS_WRITTEN = "as_written"
"""The variant that follows a paper, with the least change that lets it work."""
CONTROL = "without_crf"
"""The method that has a budget's labels, and no CRF."""
LITERAL = "literal"
"""The variant without that change."""


def row_key(name: str) -> RowKey:
    """From a row's name, such as `full.tau=20`."""
    method, _, variant = name.partition(".")
    return method, variant or None


@dataclass(frozen=True)
class BoxOutcome:
    """Boxes in one ranking: each one's `label`, `score` and `hit` (-1 on a difficult object).

    `objects` holds the label of each object that could have been found, and `difficult` of each
    that its labeller excused.
    """

    label: np.ndarray
    score: np.ndarray
    hit: np.ndarray
    objects: np.ndarray
    difficult: np.ndarray


@dataclass(frozen=True)
class Outcome:
    """One `method` and `variant` on the image `id`, for the tasks that it has an answer to.

    `confusion` has rows of (true class, predicted class, pixels), at the photo's full size. `scene`
    is its answer for `true_scene`. `ranked` holds all boxes by the method's own score, and `chosen`
    those that it switched on, by the detector's score. `boundary` is as `confusion`, for the pixels
    near the outlines of either; class 255 stands for one that is far from them. `masks` is of
    its instances.
    """

    id: str
    method: str
    variant: str | None = None
    confusion: np.ndarray | None = None
    true_scene: str | None = None
    scene: str | None = None
    ranked: BoxOutcome | None = None
    chosen: BoxOutcome | None = None
    boundary: np.ndarray | None = None
    masks: MaskOutcome | None = None


def _pair_rows(first: np.ndarray, second: np.ndarray, columns: int) -> np.ndarray:
    counts = count_pairs(second, first, VOID + 1, columns).T
    true, predicted = np.nonzero(counts)
    return np.column_stack([true, predicted, counts[true, predicted]])


def _near_outlines(labels: np.ndarray, reach: int) -> np.ndarray:
    """The labels, with `VOID` wherever all within `reach` is of one class and in the picture."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    highest = cv2.dilate(labels, square, borderValue=VOID)
    return np.where(cv2.erode(labels, square) == highest, np.uint8(VOID), labels)


def pixel_outcome(name: str, row: RowKey, labels: np.ndarray, mask: np.ndarray) -> Outcome:
    """Void truth is left out. A void prediction is wrong.

    Boundary IoU (Cheng et al., 2021) counts the pixels within 2% of the diagonal of an outline.
    """
    labels = np.where(mask == VOID, mask, enlarge(labels, mask.shape))
    reach = max(1, round(_BOUNDARY_SHARE * np.hypot(*mask.shape)))
    boundary = _pair_rows(_near_outlines(mask, reach), _near_outlines(labels, reach), VOID + 1)
    return Outcome(name, *row, _pair_rows(mask, labels, VOID), boundary=boundary)


def box_outcome(
    sample: Sample, corners: np.ndarray, label: np.ndarray, score: np.ndarray
) -> BoxOutcome:
    truth = sample.boxes
    hit = match(corners, label, score, truth)
    objects, difficult = truth.label[~truth.difficult], truth.label[truth.difficult]
    return BoxOutcome(label, score.astype(float), hit, objects, difficult)
