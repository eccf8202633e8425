"""Instances from boxes and their shape masks, for a model without an instance head."""

import numpy as np

from holistic.detection.detections import Detections
from holistic.instance_map import InstanceMap
from holistic.instances.fragments import CLASS_SPAN, Fragments, connected
from holistic.instances.groups import CONFIDENCE, highest
from holistic.windows import Window

_OVERHANG = 0.5
"""A piece that touches a box's object is part of it, up to this share of the object's area."""
_LEAST_SHARE = 0.25
"""A piece in no box is an object if it has this share of the area that is usual for its class."""
_UNBOXED = 0.5
"""Its probability is at most this."""
_LEAST_CLAIM = 1e-3


def owners(boxes: Detections, window: Window, labels: np.ndarray) -> np.ndarray:
    """For each pixel in a `window`, the box of its class whose mask is highest, from 1; or 0."""
    owner, most = np.zeros(window.shape, np.int32), np.zeros(window.shape, np.float32)
    for number, (left, top, right, bottom) in enumerate(boxes.corners.round().astype(int), 1):
        box = Window(top, left, bottom, right)
        if shared := box.overlap(window):
            where = shared.within(window)
            mask = shared.moved(-top, -left).labels_from(boxes.shape[number - 1], box.shape)
            claim = (mask + _LEAST_CLAIM) * (labels[where] == boxes.label[number - 1])
            owner[where][claim > most[where]] = number
            most[where] = np.maximum(most[where], claim)
    return owner


def _usual_area(area: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For each piece, the mean area of the piece under a pixel of its class."""
    return np.bincount(label, area * area)[label] / np.bincount(label, area)[label]


def from_shapes(fragments: Fragments, probability: np.ndarray) -> InstanceMap:
    """The kinds of the `fragments` name their `owners`, which each have a `probability`."""
    owner, pairs = (fragments.kind - 1) // CLASS_SPAN, fragments.contacts.pairs
    _, first, place = np.unique(owner, return_index=True, return_inverse=True)
    boxed = np.column_stack([np.arange(len(owner)), first[place]])[owner > 0]
    piece = connected(len(owner), np.vstack([boxed, pairs[np.equal(*owner[pairs].T)]]))
    pieces = fragments.groups.merged(piece)
    box = highest(owner, piece, len(pieces)).astype(int)
    loose, held = np.vstack([piece[pairs], piece[pairs][:, ::-1]]).T
    joins = (box[loose] == 0) & (box[held] > 0)
    joins &= pieces.area[loose] <= _OVERHANG * pieces.area[held]
    once = np.flatnonzero(joins)[np.unique(loose[joins], return_index=True)[1]]
    group = connected(len(pieces), np.column_stack([loose[once], held[once]]))
    objects = pieces.merged(group)
    box = highest(box, group, len(objects)).astype(int)
    share = np.minimum(objects.area / _usual_area(objects.area, objects.label), 1)
    alone = _UNBOXED * objects.mean(CONFIDENCE) * share
    likelihood = np.where(box > 0, np.append(0, probability)[box], alone)
    found = group[piece], objects.label, likelihood, (box > 0) | (share >= _LEAST_SHARE)
    return fragments.ranked(*found)
