"""Classifying a whole object by its pooled features, which owes nothing to the pixel classifier."""

from dataclasses import replace

import numpy as np

from holistic.detection.detections import Detections
from holistic.learners.linear import log_softmax
from holistic.learners.network import Network, Schedule, cross_entropy, fit_network
from holistic.unaries.sampling import class_weights

_SCHEDULE = Schedule(hidden=0, steps=300, rate=3e-3, decay=1.0, dropout=0.3)
_WEIGHT = 0.3
"""Of a class's log-probability in a box's score."""
_SURE = np.log(0.5)


def _unit(pooled: np.ndarray) -> np.ndarray:
    return (pooled / (np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-6)).astype(np.float32)


def fit_object_classifier(
    pooled: np.ndarray, label: np.ndarray, objects: np.ndarray, rng: np.random.Generator
) -> Network:
    """From each object's summed patch features to its class among `objects`, weighed alike."""
    targets = (label[:, None] == objects).astype(np.float32)
    targets *= class_weights(targets.sum(axis=0), balance=1)
    return fit_network(_unit(pooled), len(objects), cross_entropy(targets), _SCHEDULE, rng)


def reclassified(
    boxes: Detections, pooled: np.ndarray, classifier: Network, objects: np.ndarray
) -> Detections:
    """Rescored by the class of their `pooled` features, with a copy where that is surely another.

    The joint model can switch that copy on, and so relabel the object's pixels.
    """
    logs = log_softmax(classifier(_unit(pooled)))
    own = logs[np.arange(len(logs)), np.searchsorted(objects, boxes.label)]
    best, label = logs.max(axis=1), objects[logs.argmax(axis=1)]
    copies = replace(boxes, label=label, score=boxes.score + _WEIGHT * best)
    differs = (label != boxes.label) & (best > _SURE)
    return Detections.join(
        [replace(boxes, score=boxes.score + _WEIGHT * own), copies.take(differs)]
    )
