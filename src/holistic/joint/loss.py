"""The holistic loss (section 3.5): a weighted sum over tasks, of terms on single variables."""

from collections.abc import Mapping

import numpy as np

from holistic.boxes import MATCH_OVERLAP
from holistic.crf.examples import HIDDEN, LEFT_OUT, Example
from holistic.crf.indexing import owners
from holistic.crf.template import Template
from holistic.joint.evidence import Evidence, Truth
from holistic.joint.potentials import Structure, Variables
from holistic.segments.pooling import merge


def _pixel_loss(areas: np.ndarray, scaled: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each region's best label, and the pixels that each other label loses. Void is left out.

    `areas` (regions, classes) are shares of the image. If `scaled` by the number of regions, an
    average region weighs 1, so that this does not vanish beside the 0-1 losses.
    """
    best = areas.max(axis=1, keepdims=True)
    labels = np.where(best[:, 0] > 0, areas.argmax(axis=1), LEFT_OUT)
    return labels, (best - areas) * (len(areas) if scaled else 1)


def _zero_one_loss(truth: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray]:
    return truth, 1.0 * (truth[:, None] != np.arange(labels))


def _pascal_loss(
    hit: np.ndarray, overlap: np.ndarray, one_to_one: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Switching a box on loses 1 - overlap, and off loses the overlap.

    If boxes match objects `one_to_one`, a duplicate has no overlap. Otherwise it is right too.
    """
    duplicate = (hit == 0) & (overlap >= MATCH_OVERLAP)
    if one_to_one:
        overlap = np.where(duplicate, 0, overlap)
    else:
        hit = np.where(duplicate, 1, hit)
    return hit, np.column_stack([overlap, 1 - overlap])


def known_labels(truth: Truth, evidence: Evidence, structure: Structure) -> np.ndarray:
    """The label of each variable that the photo's labels state, in node order, and else -1."""
    areas = truth.class_areas
    supersegments = (int(evidence.parent.max()) + 1) * structure.supersegments
    boxes = truth.hit[np.isin(evidence.label[evidence.variable], structure.boxes)]
    parts = [
        np.where(areas.any(axis=1), areas.argmax(axis=1), -1),
        np.full(supersegments, -1),
        truth.presence[structure.presence],
        np.full(int(structure.scene), truth.scene),
        boxes,
    ]
    return np.concatenate(parts).astype(np.int64).clip(-1)


def holistic_example(
    template: Template,
    nodes: Variables,
    structure: Structure,
    evidence: Evidence,
    truth: Truth,
    class_weights: np.ndarray,
    task_weights: Mapping[str, float],
) -> Example:
    """An image's graph with the true label of each variable, and the loss of each other label.

    `class_weights` (classes,) weigh pixels. `task_weights` has a weight for each of segmentation,
    presence, scene and detection. What partial labels leave open is summed out.
    """
    areas = truth.class_areas * class_weights
    parent_areas = merge(areas, evidence.parent)[: len(nodes.supersegment)]
    scaled = structure.departs("scaled_loss")
    boxes = truth.hit[nodes.box_rows], truth.overlap[nodes.box_rows]
    parts = [
        ("segmentation", *_pixel_loss(areas, scaled)),
        ("segmentation", *_pixel_loss(parent_areas, scaled)),
        ("presence", *_zero_one_loss(truth.presence[structure.presence], 2)),
        ("scene", *_zero_one_loss(np.full(len(nodes.scene), truth.scene), nodes.scene.shape[1])),
        ("detection", *_pascal_loss(*boxes, structure.departs("exclusion"))),
    ]
    labels = np.concatenate([labels for _, labels, _ in parts]).astype(np.int64)
    losses = np.concatenate([task_weights[task] * loss.ravel() for task, _, loss in parts])
    if truth.allowed is None:
        return Example(template, labels, losses)
    labels[labels < 0] = HIDDEN
    allowed = np.ones(len(losses), bool)
    allowed[nodes.segment] = truth.allowed
    return Example(template, labels, losses * (labels != HIDDEN)[owners(template.offsets)], allowed)
