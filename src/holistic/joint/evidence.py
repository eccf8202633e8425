"""Everything that the joint model observes of one image, and the true states of its variables."""

from dataclasses import dataclass

import numpy as np

from holistic.boxes import match, overlap
from holistic.detection.detections import Detections
from holistic.detection.rescoring import Rescorer, gather_candidates
from holistic.sample import Sample
from holistic.scenes.classifier import SceneClassifier, SceneFeatures
from holistic.segments.regions import Regions
from holistic.unaries.unary import Unary


@dataclass(frozen=True)
class Evidence:
    """What the CRF sees of an image.

    For each segment: its share of the `area`, its `parent` super-segment and `unary` class
    log-probabilities. SVM scores for each class's `presence` and each `scene`. For each box: its
    `corners`, `label`, the detector's `score` and `margin`, and logits in `context` and `supported`
    by the unaries. `variable` lists the boxes that enter the CRF; `masked` and `around` are theirs.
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


def gather_evidence(
    regions: Regions,
    unary: Unary,
    scene: SceneFeatures,
    detections: Detections,
    classifier: SceneClassifier,
    rescorer: Rescorer,
) -> Evidence:
    candidates = gather_candidates(detections, regions, unary, rescorer.proposed)
    boxes, (context, supported) = candidates.boxes, rescorer(candidates)
    # A box that the unaries contradict may be the one that corrects them, so either score admits.
    promise = np.maximum(context, supported)
    variable = np.sort(
        np.argsort(-promise, kind="stable")[: min(rescorer.most_boxes, (promise > -5).sum())]
    )
    return Evidence(
        regions.areas / regions.segment.size,
        regions.levels[1],
        unary.log_probabilities,
        classifier.presence(scene.vector.astype(np.float32)),
        classifier.scene(scene.vector.astype(np.float32)),
        boxes.corners,
        boxes.label,
        boxes.score,
        boxes.margin,
        context,
        supported,
        variable,
        candidates.footprints.masked[variable],
        candidates.footprints.around[variable],
    )


@dataclass(frozen=True)
class Truth:
    """A training image's labels, as the CRF's variables would have them.

    Each segment's `class_areas` as shares of the image, and the `scene` (-1 if unknown). For each
    box variable, its best `overlap` with an object, and `hit` (-1 on a difficult object).
    """

    class_areas: np.ndarray
    scene: int
    overlap: np.ndarray
    hit: np.ndarray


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
