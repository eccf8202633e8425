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


@dataclass(frozen=True)
class Candidates:
    """A detector's boxes, then those that the unaries propose, with their support."""

    boxes: Detections
    footprints: Footprints
    support: np.ndarray
    layout: np.ndarray

    @property
    def detected(self) -> np.ndarray:
        return self.boxes.margin > 0


def gather_candidates(
    detections: Detections, regions: Regions, unary: Unary, proposed: np.ndarray
) -> Candidates:
    """`proposed` lists the classes whose regions are candidates too."""
    proposals, shape = propose(regions, unary.log_probabilities, proposed), regions.segment.shape
    boxes = Detections.join([detections, proposals], None)
    prints, belief = footprints(boxes, regions), np.exp(unary.log_probabilities).T[boxes.label]
    inside, around = (prints.masked * belief).sum(axis=1), (prints.around * belief).sum(axis=1)
    cover = inside / (prints.masked.sum(axis=1) + 1e-6)
    whole = belief @ regions.areas / regions.segment.size
    same = boxes.label[:, None] == proposals.label
    agreeing = (overlap(boxes.corners, proposals.corners) * same).max(axis=1, initial=0)
    support = [
        cover,
        np.log(cover + 0.01),
        around / (inside + around + 1e-6),
        inside / (whole + 1e-6),
    ]
    size = np.sqrt(area(boxes.corners) / regions.segment.size)
    height = (boxes.corners[:, 1] + boxes.corners[:, 3]) / shape[0] - 1
    layout = np.column_stack([size, np.log(size + 0.01), height])
    return Candidates(boxes, prints, 2 * np.column_stack([*support, agreeing]), layout)


def _class_columns(candidates: Candidates, classes: int) -> np.ndarray:
    return _CLASS_SCALE * (candidates.boxes.label[:, None] == np.arange(classes))


def _context_inputs(candidates: Candidates, affinity: np.ndarray) -> np.ndarray:
    """A box's score and place, and the best score of every class (Felzenszwalb et al., 7.3)."""
    boxes, own = candidates.boxes, _class_columns(candidates, len(affinity))
    score = 4 * np.where(candidates.detected, boxes.score.clip(-3, 3), -3)
    best = np.full(len(affinity), -6.0)
    np.maximum.at(best, boxes.label, score)
    rivals = np.where(own > 0, -6, best).max(axis=1)
    company = (affinity @ sigmoid(best))[boxes.label]
    shared = [score, sigmoid(score + 2) * 4, best[boxes.label] - score, rivals, company]
    return np.column_stack([*shared, candidates.layout, own, own * score[:, None] / 2])


def _joint_inputs(candidates: Candidates, context: np.ndarray, classes: int) -> np.ndarray:
    """One block of weights for detected boxes, and one for proposed ones."""
    block = np.column_stack([np.ones(len(context)), candidates.support, candidates.layout])
    detected, own = candidates.detected[:, None], _class_columns(candidates, classes)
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
        context = self.context(_context_inputs(candidates, self.affinity))[:, 0]
        supported = self.supported(_joint_inputs(candidates, context, len(self.affinity)))[:, 0]
        return np.where(candidates.detected, context, -10.0), supported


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
        images = np.flatnonzero(kept)[: _MOST_NUMBERS // (200 * classes)]
        together = present[images].T.astype(float) @ present[images]
        affinity = together / (np.diag(together)[:, None] + 2) - 0.1
        np.fill_diagonal(affinity, 0)
        chosen, hits = [candidates[i] for i in images], []
        for index, image in zip(images, chosen, strict=True):
            boxes = image.boxes
            hits.append(match(boxes.corners, boxes.label, boxes.score, truth[index]))
            # The same object's detection does not make a proposal wrong.
            alone = boxes.take(~image.detected)
            hits[-1][~image.detected] = match(alone.corners, alone.label, alone.score, truth[index])
        hit, detected = np.concatenate(hits), np.concatenate([c.detected for c in chosen])
        inputs, rows = [_context_inputs(c, affinity) for c in chosen], detected & (hit >= 0)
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
