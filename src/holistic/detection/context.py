"""Context rescoring as Felzenszwalb et al. (2010) print it, in their section 7.3."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holistic.boxes import Boxes, match
from holistic.detection.detections import Detections
from holistic.learners.linear import sigmoid
from holistic.windows import Shape

_SLOPE = 2
_POSITIVE_COST = 2.0
"""The cost of a missed object beside a false one, in the authors' release."""
_THRESHOLD = -1.0
"""The SVM's negative margin."""


def _inputs(boxes: Detections, shape: Shape, classes: int) -> np.ndarray:
    """A box's score and corners, and the best score of each class in its image."""
    score = sigmoid(_SLOPE * boxes.score)
    best = np.zeros(classes)
    np.maximum.at(best, boxes.label, score)
    corners = boxes.corners / np.tile(shape[::-1], 2)
    return np.column_stack([score, corners, np.tile(best, (len(score), 1))])


@dataclass(frozen=True)
class ContextRescorer:
    """For each class an SVM with a quadratic kernel, or None if it had nothing to tell apart."""

    machines: list[Any]

    def __call__(self, boxes: Detections, shape: Shape) -> Detections:
        """The boxes of an image with their new scores, best first. Margins may be negative."""
        inputs, score = _inputs(boxes, shape, len(self.machines)), boxes.score.astype(float)
        for label in np.unique(boxes.label):
            if (machine := self.machines[label]) is not None:
                own = boxes.label == label
                score[own] = machine.decision_function(inputs[own])
        return Detections.join([replace(boxes, score=score, margin=score - _THRESHOLD)], None)


def fit_context_rescorer(
    found: Sequence[Detections], shapes: Sequence[Shape], truth: Sequence[Boxes], classes: int
) -> ContextRescorer:
    """From each training image's detections, shape and objects."""
    from sklearn.svm import SVC  # It is slow to import.

    inputs = np.vstack([_inputs(*pair, classes) for pair in zip(found, shapes, strict=True)])
    label = np.concatenate([boxes.label for boxes in found])
    hit = np.concatenate(
        [match(b.corners, b.label, b.score, own) for b, own in zip(found, truth, strict=True)]
    )

    def fit(rows: np.ndarray) -> Any:
        if len(set(hit[rows])) < 2:
            return None
        machine = SVC(kernel="poly", degree=2, gamma=1, coef0=1, class_weight={1: _POSITIVE_COST})
        return machine.fit(inputs[rows], hit[rows])

    return ContextRescorer([fit((label == k) & (hit >= 0)) for k in range(classes)])
