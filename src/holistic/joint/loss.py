"""The holistic loss (section 3.5): a weighted sum over tasks, of terms on single variables."""

from collections.abc import Mapping

import numpy as np

from holistic.boxes import MATCH_OVERLAP
from holistic.crf.examples import LEFT_OUT, Example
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


def _presence(areas: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """1 or 0 for each class. An image without a labelled pixel says nothing of which are absent."""
    if not areas.any():
        return np.full(len(classes), LEFT_OUT)
    return np.where(areas[:, classes].any(axis=0), 1, 0)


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
    presence, scene and detection.
    """
    areas = truth.class_areas * class_weights
    parent_areas = merge(areas, evidence.parent)[: len(nodes.supersegment)]
    scaled = structure.departs("scaled_loss")
    boxes = truth.hit[nodes.box_rows], truth.overlap[nodes.box_rows]
    parts = [
        ("segmentation", *_pixel_loss(areas, scaled)),
        ("segmentation", *_pixel_loss(parent_areas, scaled)),
        ("presence", *_zero_one_loss(_presence(areas, structure.presence), 2)),
        ("scene", *_zero_one_loss(np.full(len(nodes.scene), truth.scene), nodes.scene.shape[1])),
        ("detection", *_pascal_loss(*boxes, structure.departs("exclusion"))),
    ]
    return Example(
        template,
        np.concatenate([labels for _, labels, _ in parts]).astype(np.int64),
        np.concatenate([task_weights[task] * loss.ravel() for task, _, loss in parts]),
    )
