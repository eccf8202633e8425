"""Outcomes of the joint models, and of each task's own baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.detection.detections import Detections, paste
from holistic.evaluation.outcomes import Outcome, box_outcome, confusion_rows
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.joint.refinement import refine
from holistic.sample import Category, Sample
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores

_PASTED_LOGIT = -1.0


@dataclass(frozen=True)
class Labelling:
    """A joint model's answer at the working size: each pixel's class in `labels`, the `corners` and
    `label` of the boxes that are on, and the `scene`.
    """

    labels: np.ndarray
    corners: np.ndarray
    label: np.ndarray
    scene: str | None


def judge_joint(
    row: tuple[str, str | None],
    model: JointModel,
    sample: Sample,
    pixels: PixelScores,
    regions: Regions,
    evidence: Evidence,
) -> tuple[Labelling, Outcome]:
    answer = model(evidence)
    labels = refine(sample.image, answer.segment[regions.segment], pixels, model.loyalty)
    corners, label, on = evidence.corners, evidence.label, answer.on
    scene = model.table.scenes[answer.scene] if answer.scene >= 0 else None
    # A model with only some classes' boxes has no answer for the others.
    detects = len(model.crf.structure.boxes) > 0 and not (row[1] or "").startswith("classes=")
    return Labelling(labels, corners[on], label[on], scene), Outcome(
        sample.id,
        *row,
        confusion_rows(labels, sample.full_mask),
        sample.scene,
        scene,
        box_outcome(sample, corners, label, answer.box_probability) if detects else None,
        box_outcome(sample, corners[on], label[on], evidence.score[on]) if detects else None,
    )


def baseline_outcomes(
    sample: Sample,
    classes: Sequence[Category],
    scenes: Sequence[str],
    pixels: PixelScores,
    regions: Regions,
    evidence: Evidence,
    detections: Detections | None,
) -> Iterator[Outcome]:
    mask = sample.full_mask
    by_segment = {
        "pixel_pooled": regions.sums(pixels.probabilities),
        "unary": evidence.unary,
        "best_possible": regions.class_areas(sample.mask, len(classes)),
    }
    yield Outcome(sample.id, "pixel", confusion=confusion_rows(pixels.labels(sample.shape), mask))
    for method, scores in by_segment.items():
        labels = scores.argmax(axis=1).astype(np.uint8)[regions.segment]
        yield Outcome(sample.id, method, confusion=confusion_rows(labels, mask))
    if len(scenes) > 1:
        best = scenes[int(evidence.scene.argmax())]
        yield Outcome(sample.id, "classifier", true_scene=sample.scene, scene=best)
    if detections is None:
        return
    own, confusion = evidence.margin > 0, None
    corners, label, context = evidence.corners[own], evidence.label[own], evidence.context[own]
    if background := [k for k, category in enumerate(classes) if category.is_background]:
        sure = np.argsort(-context, kind="stable")[: (context > _PASTED_LOGIT).sum()]
        confusion = confusion_rows(paste(detections, sure, sample.shape, background[0]), mask)
    ranked = box_outcome(sample, corners, label, evidence.score[own])
    yield Outcome(sample.id, "detector", confusion=confusion, ranked=ranked)
    yield Outcome(
        sample.id, "detector_context", ranked=box_outcome(sample, corners, label, context)
    )
