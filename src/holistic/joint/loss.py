"""The holistic loss (section 3.5): a weighted sum over tasks, of terms on single variables."""

from collections.abc import Mapping

import numpy as np

from holistic.crf.learning import Example
from holistic.crf.template import Template
from holistic.joint.evidence import Evidence, Truth
from holistic.joint.potentials import Structure, Variables
from holistic.segments.pooling import merge


def _pixel_loss(areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each region's best label (-1 if all void), and the pixels that each other label loses.

    An average region weighs 1, so that this does not vanish beside the 0-1 losses.
    """
    best = areas.max(axis=1, keepdims=True)
    return np.where(best[:, 0] > 0, areas.argmax(axis=1), -1), (best - areas) * len(areas)


def _zero_one_loss(truth: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray]:
    return truth, 1.0 * (truth[:, None] != np.arange(labels))


def _pascal_loss(hit: np.ndarray, overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Switching a box on loses 1 - overlap, and off loses the overlap. A duplicate has none."""
    earned = np.where((hit == 0) & (overlap >= 0.5), 0, overlap)
    return hit, np.column_stack([earned, 1 - earned])


def holistic_example(
    template: Template,
    nodes: Variables,
    structure: Structure,
    evidence: Evidence,
    truth: Truth,
    class_weights: np.ndarray,
    task_weights: Mapping[str, float],
) -> Example:
    areas = truth.class_areas * class_weights
    # An image without a labelled pixel says nothing of which classes are absent.
    present = areas.any(axis=0)[structure.presence] * 1 - (not areas.any())
    parts = [
        ("segmentation", *_pixel_loss(areas)),
        ("segmentation", *_pixel_loss(merge(areas, evidence.parent)[: len(nodes.supersegment)])),
        ("presence", *_zero_one_loss(present, 2)),
        ("scene", *_zero_one_loss(np.full(len(nodes.scene), truth.scene), nodes.scene.shape[1])),
        ("detection", *_pascal_loss(truth.hit[nodes.box_rows], truth.overlap[nodes.box_rows])),
    ]
    return Example(
        template,
        np.concatenate([labels for _, labels, _ in parts]).astype(np.int64),
        np.concatenate([task_weights[task] * loss.ravel() for task, _, loss in parts]),
    )
