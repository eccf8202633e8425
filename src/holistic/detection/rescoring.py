"""Calibrated box scores: from the other boxes of the image, and then from its segments too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.boxes import Boxes, area, match, overlap
from holistic.detection.detections import Detections
from holistic.detection.footprints import Footprints, footprints, propose
from holistic.folds import cross_fit
from holistic.learners.linear import Linear, fit_logistic, sigmoid
from holistic.segments.regions import Regions
from holistic.unaries.unary import Unary

_CLASS_SCALE = 0.5
"""Per-class inputs are small, so that the penalty shrinks their weights towards the shared ones."""
_MOST_NUMBERS = 40_000_000
_NUMBERS_AN_IMAGE_AND_CLASS = 200
_SUPPORT_SCALE = 2
_SCORE_SCALE = 4
"""Inputs are scaled up so that one L2 penalty suits them all."""
_SCORE_LIMIT = 3
"""Detector scores are clipped to this either way. A proposed box gets the lowest."""
_ABSENT_SCORE = -6.0
"""The scaled best score of a class without a box."""
_SCORE_SHIFT = 2
"""Centres a sigmoid of the scaled score halfway between the SVM's negative margin and 0."""
_LEAST_SHARE = 0.01
_TINY = 1e-6
_UNDETECTED_LOGIT = -10.0
_PSEUDO_IMAGES = 2
_USUAL_COOCCURRENCE = 0.1
"""Taken off each conditional frequency, so that classes that seldom meet count against a box."""


@dataclass(frozen=True)
class Candidates:
    """A detector's `boxes`, then those that the unaries propose, with their `footprints`.

    `support` (boxes, 5) has the class's mean probability under the mask and its logarithm, the
    share of the class nearby that lies outside, the share of the class's area inside, and the best
    overlap with a proposal. `layout` (boxes, 3) has the size, its logarithm and the height.
    """

    boxes: Detections
    footprints: Footprints
    support: np.ndarray
    layout: np.ndarray

    @property
    def detected(self) -> np.ndarray:
        """A mask of the detector's own boxes."""
        return self.boxes.from_detector


def gather_candidates(
    detections: Detections, regions: Regions, unary: Unary, proposed: np.ndarray
) -> Candidates:
    """The boxes to rescore. `proposed` lists the classes whose regions are candidates too."""
    proposals = propose(regions, unary.log_probabilities, proposed)
    shape = regions.segment.shape
    boxes = Detections.join([detections, proposals], None)
    prints = footprints(boxes, regions)
    probability = np.exp(unary.log_probabilities).T[boxes.label]
    inside = (prints.masked * probability).sum(axis=1)
    around = (prints.around * probability).sum(axis=1)
    cover = inside / (prints.masked.sum(axis=1) + _TINY)
    class_area = probability @ regions.areas / regions.segment.size
    same = boxes.label[:, None] == proposals.label
    agreeing = (overlap(boxes.corners, proposals.corners) * same).max(axis=1, initial=0)
    support = [
        cover,
        np.log(cover + _LEAST_SHARE),
        around / (inside + around + _TINY),
        inside / (class_area + _TINY),
    ]
    size = np.sqrt(area(boxes.corners) / regions.segment.size)
    height = (boxes.corners[:, 1] + boxes.corners[:, 3]) / shape[0] - 1
    layout = np.column_stack([size, np.log(size + _LEAST_SHARE), height])
    return Candidates(boxes, prints, _SUPPORT_SCALE * np.column_stack([*support, agreeing]), layout)


def _class_columns(candidates: Candidates, classes: int) -> np.ndarray:
    return _CLASS_SCALE * (candidates.boxes.label[:, None] == np.arange(classes))


def _context_inputs(candidates: Candidates, affinity: np.ndarray) -> np.ndarray:
    """A box's score and place, and the best score of every class (Felzenszwalb et al., 7.3)."""
    boxes = candidates.boxes
    own = _class_columns(candidates, len(affinity))
    clipped = boxes.score.clip(-_SCORE_LIMIT, _SCORE_LIMIT)
    score = _SCORE_SCALE * np.where(candidates.detected, clipped, -_SCORE_LIMIT)
    best = np.full(len(affinity), _ABSENT_SCORE)
    np.maximum.at(best, boxes.label, score)
    best_other_class = np.where(own > 0, _ABSENT_SCORE, best).max(axis=1)
    cooccurring = (affinity @ sigmoid(best))[boxes.label]
    shared = [
        score,
        sigmoid(score + _SCORE_SHIFT) * _SCORE_SCALE,
        best[boxes.label] - score,
        best_other_class,
        cooccurring,
    ]
    return np.column_stack([*shared, candidates.layout, own, own * score[:, None] / 2])


def _joint_inputs(candidates: Candidates, context: np.ndarray, classes: int) -> np.ndarray:
    """One block of weights for detected boxes, and one for proposed ones."""
    block = np.column_stack([np.ones(len(context)), candidates.support, candidates.layout])
    detected = candidates.detected[:, None]
    own = _class_columns(candidates, classes)
    return np.hstack([context[:, None] * detected, block * detected, block * ~detected, own])


@dataclass(frozen=True)
class Rescorer:
    """Logits that a box is right: by `context` alone, and `supported` by the segments.

    `affinity` says which classes go together. `proposed` lists the classes whose regions were
    candidates; `most_boxes` enter the CRF.
    """

    proposed: np.ndarray
    most_boxes: int
    affinity: np.ndarray
    context: Linear
    supported: Linear

    def __call__(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Both logits for each box."""
        context = self.context(_context_inputs(candidates, self.affinity))[:, 0]
        supported = self.supported(_joint_inputs(candidates, context, len(self.affinity)))[:, 0]
        return np.where(candidates.detected, context, _UNDETECTED_LOGIT), supported


def fit_rescorers(
    candidates: Sequence[Candidates],
    truth: Sequence[Boxes],
    fold: np.ndarray,
    classes: int,
    proposed: np.ndarray,
    most_boxes: int,
) -> list[Rescorer]:
    """A rescorer without each fold, and one on all. The detections must be held-out ones."""
    present = np.array([np.bincount(boxes.label, minlength=classes) > 0 for boxes in truth])

    def fit(kept: np.ndarray) -> Rescorer:
        images = np.flatnonzero(kept)[: _MOST_NUMBERS // (_NUMBERS_AN_IMAGE_AND_CLASS * classes)]
        together = present[images].T.astype(float) @ present[images]
        affinity = together / (np.diag(together)[:, None] + _PSEUDO_IMAGES) - _USUAL_COOCCURRENCE
        np.fill_diagonal(affinity, 0)
        chosen = [candidates[i] for i in images]
        hits = []
        for index, image in zip(images, chosen, strict=True):
            boxes = image.boxes
            hits.append(match(boxes.corners, boxes.label, boxes.score, truth[index]))
            # The same object's detection does not make a proposal wrong.
            alone = boxes.take(~image.detected)
            hits[-1][~image.detected] = match(alone.corners, alone.label, alone.score, truth[index])
        hit = np.concatenate(hits)
        detected = np.concatenate([c.detected for c in chosen])
        inputs = [_context_inputs(c, affinity) for c in chosen]
        rows = detected & (hit >= 0)
        context = fit_logistic(np.vstack(inputs)[rows], hit[rows] > 0)
        joint = [
            _joint_inputs(c, context(x)[:, 0], classes) for c, x in zip(chosen, inputs, strict=True)
        ]
        return Rescorer(
            proposed,
            most_boxes,
            affinity,
            context,
            fit_logistic(np.vstack(joint)[hit >= 0], hit[hit >= 0] > 0),
        )

    return cross_fit(fit, fold)
