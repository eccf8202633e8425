"""Outcomes of the joint models, and of each task's own baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.detection.detections import Detections, paste, suppress_by_class
from holistic.evaluation.outcomes import Outcome, RowKey, box_outcome, pixel_outcome
from holistic.features.scores import PixelScores
from holistic.joint.evidence import Evidence
from holistic.joint.model import Answer, JointModel
from holistic.learners.linear import sigmoid
from holistic.sample import Category, Sample, resize_labels
from holistic.segments.regions import Regions

_PASTED_LOGIT = -1.0


@dataclass(frozen=True)
class Labelling:
    """A model's answer at the overview's size: each pixel's class in `labels`, the `corners` and
    `label` of the boxes that are on, and the `scene`.
    """

    labels: np.ndarray
    corners: np.ndarray
    label: np.ndarray
    scene: str | None


def joint_outcome(
    row: RowKey,
    model: JointModel,
    sample: Sample,
    labels: np.ndarray,
    evidence: Evidence,
    answer: Answer,
) -> tuple[Labelling, Outcome]:
    """What a joint model got right, given its `labels` at the photo's size."""
    corners, label, on = evidence.corners, evidence.label, answer.on
    outcome = pixel_outcome(sample.id, row, labels, sample.full_mask)
    outcome = replace(outcome, true_scene=sample.scene, scene=answer.scene)
    # A model with only some classes' boxes has no answer for the others.
    if len(model.crf.structure.boxes) and "classes=" not in (row[1] or ""):
        outcome = replace(
            outcome,
            ranked=box_outcome(sample, corners, label, answer.box_probability),
            chosen=box_outcome(sample, corners[on], label[on], evidence.score[on]),
        )
    small = resize_labels(labels, sample.shape)
    return Labelling(small, corners[on], label[on], answer.scene), outcome


def detector_outcome(
    sample: Sample, classes: Sequence[Category], boxes: Detections, pasted: np.ndarray | None
) -> Outcome:
    """Where there is a background, the masks of the `pasted` boxes also label the pixels."""
    outcome = Outcome(sample.id, "detector")
    background = [k for k, category in enumerate(classes) if category.is_background]
    if background and pasted is not None:
        labels = paste(boxes, pasted, sample.shape, background[0])
        outcome = pixel_outcome(sample.id, ("detector", None), labels, sample.full_mask)
    return replace(outcome, ranked=box_outcome(sample, boxes.corners, boxes.label, boxes.score))


def without_crf(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Each box's probability by the rescorer, and whether it is on: likely, and no duplicate."""
    kept = suppress_by_class(evidence.corners, evidence.label, evidence.supported)
    return kept * sigmoid(evidence.supported), kept & (evidence.supported > 0)


def rescorer_outcome(sample: Sample, evidence: Evidence) -> Outcome:
    """The control: the CRF's candidates and their scores, with suppression in place of the CRF."""
    kept = suppress_by_class(evidence.corners, evidence.label, evidence.supported)
    boxes = evidence.corners[kept], evidence.label[kept], evidence.supported[kept]
    return Outcome(sample.id, "rescorer", ranked=box_outcome(sample, *boxes))


def baseline_outcomes(
    sample: Sample,
    classes: Sequence[Category],
    scenes: Sequence[str],
    pixel_labels: np.ndarray,
    pixels: PixelScores,
    regions: Regions,
    evidence: Evidence,
    detections: Detections,
    ablations: bool,
) -> Iterator[Outcome]:
    """Each task on its own. `ablations` adds the rows that label whole segments without a CRF."""
    mask = sample.full_mask
    yield pixel_outcome(sample.id, ("pixel", None), pixel_labels, mask)
    if ablations:
        by_segment = {
            "pixel_pooled": regions.sums(pixels.probabilities),
            "unary": evidence.unary,
            "best_possible": regions.class_areas(sample.mask, len(classes)),
        }
        for method, scores in by_segment.items():
            labels = scores.argmax(axis=1).astype(np.uint8)[regions.segment]
            yield pixel_outcome(sample.id, (method, None), labels, mask)
    if len(scenes) > 1:
        best = scenes[int(evidence.scene.argmax())]
        yield Outcome(sample.id, "classifier", true_scene=sample.scene, scene=best)
    if not any(category.is_object for category in classes):
        return
    own = evidence.detected
    corners, label, context = evidence.corners[own], evidence.label[own], evidence.context[own]
    sure = np.argsort(-context, kind="stable")[: (context > _PASTED_LOGIT).sum()]
    yield detector_outcome(sample, classes, detections, sure if ablations else None)
    yield Outcome(
        sample.id, "detector_context", ranked=box_outcome(sample, corners, label, context)
    )
