"""Everything that the joint model observes of one image, and the true states of its variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.boxes import match, overlap
from holistic.crf.examples import LEFT_OUT
from holistic.detection.detections import PROPOSAL_MARGIN, Detections
from holistic.detection.rescoring import Candidates, Rescorer, gather_candidates
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.shift import PixelSample
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.unaries.unary import Unary

_LEAST_LOGIT = -5.0
"""A box that is under 1% likely gets no variable."""


@dataclass(frozen=True)
class Evidence:
    """What the CRF sees of an image.

    For each segment: its share of the `area`, its `parent` super-segment and `unary` class
    log-probabilities. SVM scores for each class's `presence` and each `scene`. For each box: its
    `corners`, `label`, the detector's `score` and `margin`, and logits in `context` and `supported`
    by the unaries. `variable` lists the boxes that enter the CRF; `masked`, `around` and `shape`
    are theirs. Any `cues` are for the instance head: the box that each patch votes for, in shares
    of the photo, and its embedding.
    """

    area: np.ndarray
    parent: np.ndarray
    unary: np.ndarray
    presence: np.ndarray
    scene: np.ndarray
    corners: np.ndarray
    label: np.ndarray
    score: np.ndarray
    margin: np.ndarray
    context: np.ndarray
    supported: np.ndarray
    variable: np.ndarray
    masked: np.ndarray
    around: np.ndarray
    shape: np.ndarray
    cues: np.ndarray | None = None

    @property
    def detected(self) -> np.ndarray:
        """A mask of the boxes that the detector found, as against those that regions proposed."""
        return self.margin > PROPOSAL_MARGIN


def gather_evidence(
    regions: Regions,
    unary: Unary,
    presence_scores: np.ndarray,
    scene_scores: np.ndarray,
    detections: Detections,
    rescorer: Rescorer,
) -> Evidence:
    """The evidence, with a variable for each of the most likely boxes."""
    candidates = gather_candidates(detections, regions, unary, rescorer.proposed)
    logits = rescorer(candidates)
    # A box that the unaries contradict may be the one that corrects them, so either score admits.
    logit = np.maximum(*logits)
    count = min(rescorer.most_boxes, int((logit > _LEAST_LOGIT).sum()))
    return evidence_of(regions, unary, presence_scores, scene_scores, candidates, logits, count)


def evidence_of(
    regions: Regions,
    unary: Unary,
    presence_scores: np.ndarray,
    scene_scores: np.ndarray,
    candidates: Candidates,
    logits: tuple[np.ndarray, np.ndarray],
    count: int,
) -> Evidence:
    """With a variable for the `count` boxes that are best by either of their `logits`."""
    boxes = candidates.boxes
    variable = np.sort(np.argsort(-np.maximum(*logits), kind="stable")[:count])
    return Evidence(
        regions.areas / regions.segment.size,
        regions.levels[1],
        unary.log_probabilities,
        presence_scores,
        scene_scores,
        boxes.corners,
        boxes.label,
        boxes.score,
        boxes.margin,
        *logits,
        variable,
        candidates.footprints.masked[variable],
        candidates.footprints.around[variable],
        boxes.shape[variable],
    )


@dataclass(frozen=True)
class Truth:
    """A training image's labels, as the CRF's variables would have them.

    Each segment's `class_areas` as shares of the image, and the `scene` (-1 if unknown). For each
    box variable, its best `overlap` with an object, and `hit` (-1 on a difficult object). It has a
    sample of `pixels` if their probabilities came from a model that did not see it.

    With partial labels, it says whether each class is `present`, and which are `allowed` in each
    segment. What they leave open, there and in `hit`, is -2.
    """

    class_areas: np.ndarray
    scene: int
    overlap: np.ndarray
    hit: np.ndarray
    pixels: PixelSample | None = None
    present: np.ndarray | None = None
    allowed: np.ndarray | None = None

    @property
    def presence(self) -> np.ndarray:
        """1 or 0 for each class, or less. An image without a labelled pixel says nothing."""
        if self.present is not None:
            return self.present
        shown = self.class_areas.any(axis=0)
        return np.where(shown.any(), shown, LEFT_OUT)


def gather_truth(sample: Sample, scenes: list[str], regions: Regions, evidence: Evidence) -> Truth:
    corners = evidence.corners[evidence.variable]
    label = evidence.label[evidence.variable]
    objects = sample.boxes
    fit = (overlap(corners, objects.corners) * (label[:, None] == objects.label)).max(
        axis=1, initial=0
    )
    return Truth(
        regions.class_areas(sample.mask, evidence.unary.shape[1]) / regions.segment.size,
        scenes.index(sample.scene) if sample.scene in scenes else -1,
        fit,
        match(corners, label, evidence.supported[evidence.variable], objects),
    )


@dataclass(frozen=True)
class TrainingSet:
    """Each image's evidence, truth and inner fold, and the class statistics without each fold."""

    evidence: Sequence[Evidence]
    truth: Sequence[Truth]
    fold: np.ndarray
    trees: Sequence[PresenceTree]
    tables: Sequence[SceneTable]

    def observed(self, index: int) -> tuple[PresenceTree, SceneTable]:
        return self.trees[self.fold[index]], self.tables[self.fold[index]]
