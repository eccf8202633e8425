"""Outcomes of the joint models, and of each task's own baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.detection.detections import Detections, paste
from holistic.evaluation.outcomes import Outcome, RowKey, box_outcome, confusion_rows
from holistic.features.scores import PixelScores
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.parallel import tracked_map
from holistic.sample import Category, Sample
from holistic.segments.regions import Regions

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


def _judge(
    row: RowKey,
    model: JointModel,
    sample: Sample,
    pixels: PixelScores,
    regions: Regions,
    evidence: Evidence,
) -> tuple[Labelling, Outcome]:
    labels, answer = model.decode(sample.image, pixels, regions, evidence)
    corners, label, on = evidence.corners, evidence.label, answer.on
    outcome = Outcome(
        sample.id, *row, confusion_rows(labels, sample.full_mask), sample.scene, answer.scene
    )
    # A model with only some classes' boxes has no answer for the others.
    if len(model.crf.structure.boxes) and not (row[1] or "").startswith("classes="):
        outcome = replace(
            outcome,
            ranked=box_outcome(sample, corners, label, answer.box_probability),
            chosen=box_outcome(sample, corners[on], label[on], evidence.score[on]),
        )
    return Labelling(labels, corners[on], label[on], answer.scene), outcome


def score_joint(
    row: RowKey,
    model: JointModel,
    samples: Mapping[str, Sample],
    pixels: Mapping[str, PixelScores],
    regions: Mapping[str, Regions],
    evidence: Mapping[str, Evidence],
) -> tuple[dict[str, Labelling], list[Outcome]]:
    """The fifth phase: one row's answer for each scored photo, and what it got right."""
    judged = tracked_map(
        lambda name: _judge(row, model, samples[name], pixels[name], regions[name], evidence[name]),
        samples,
    )
    return {outcome.id: answer for answer, outcome in judged}, [outcome for _, outcome in judged]


def baseline_outcomes(
    sample: Sample,
    classes: Sequence[Category],
    scenes: Sequence[str],
    pixels: PixelScores,
    regions: Regions,
    evidence: Evidence,
    detections: Detections,
    ablations: bool,
) -> Iterator[Outcome]:
    """Each task on its own. `ablations` adds the rows that label whole segments without a CRF."""
    mask = sample.full_mask
    yield Outcome(sample.id, "pixel", confusion=confusion_rows(pixels.labels(sample.shape), mask))
    if ablations:
        by_segment = {
            "pixel_pooled": regions.sums(pixels.probabilities),
            "unary": evidence.unary,
            "best_possible": regions.class_areas(sample.mask, len(classes)),
        }
        for method, scores in by_segment.items():
            labels = scores.argmax(axis=1).astype(np.uint8)[regions.segment]
            yield Outcome(sample.id, method, confusion=confusion_rows(labels, mask))
    if len(scenes) > 1:
        best = scenes[int(evidence.scene.argmax())]
        yield Outcome(sample.id, "classifier", true_scene=sample.scene, scene=best)
    if not any(category.is_object for category in classes):
        return
    own = evidence.detected
    confusion = None
    corners, label, context = evidence.corners[own], evidence.label[own], evidence.context[own]
    background = [k for k, category in enumerate(classes) if category.is_background]
    if background and ablations:
        sure = np.argsort(-context, kind="stable")[: (context > _PASTED_LOGIT).sum()]
        confusion = confusion_rows(paste(detections, sure, sample.shape, background[0]), mask)
    ranked = box_outcome(sample, corners, label, evidence.score[own])
    yield Outcome(sample.id, "detector", confusion=confusion, ranked=ranked)
    yield Outcome(
        sample.id, "detector_context", ranked=box_outcome(sample, corners, label, context)
    )
