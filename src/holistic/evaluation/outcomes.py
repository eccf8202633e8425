"""What one method got right and wrong on one image. Every table is computed from these."""

from dataclasses import dataclass

import numpy as np

from holistic.boxes import match
from holistic.sample import VOID, Sample
from holistic.segments.enlarging import enlarge
from holistic.segments.pooling import count_pairs

RowKey = tuple[str, str | None]
"""A table row's method and variant."""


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
    those that it switched on, by the detector's score.
    """

    id: str
    method: str
    variant: str | None = None
    confusion: np.ndarray | None = None
    true_scene: str | None = None
    scene: str | None = None
    ranked: BoxOutcome | None = None
    chosen: BoxOutcome | None = None


def confusion_rows(labels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Void truth is left out. A void prediction is wrong."""
    counts = count_pairs(enlarge(labels, mask.shape), mask, VOID + 1, VOID).T
    true, predicted = np.nonzero(counts)
    return np.column_stack([true, predicted, counts[true, predicted]])


def box_outcome(
    sample: Sample, corners: np.ndarray, label: np.ndarray, score: np.ndarray
) -> BoxOutcome:
    truth = sample.boxes
    hit = match(corners, label, score, truth)
    objects, difficult = truth.label[~truth.difficult], truth.label[truth.difficult]
    return BoxOutcome(label, score.astype(float), hit, objects, difficult)
