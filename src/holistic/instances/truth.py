"""A photo's true instances, and what the dense head learns of them."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.dense.losses import INTERIOR_LEVELS
from holistic.sample import CROWD, VOID, Sample

UNKNOWN = CROWD
"""The number of void pixels too."""
_GAP = 3
"""In pixels. Void this near an object is taken for part of it, as VOC leaves a band around each."""
_DEEPEST = 8.0
"""Beyond so many pixels from its outline, an object's interior is level."""
_RIM = 4
"""Pixels so near an object are learned as having no interior. Others are not learned."""


@dataclass(frozen=True)
class Instances:
    """Each pixel's object in `numbers`, from 1, with 0 for none and `UNKNOWN`; and each one's
    class in `label`.
    """

    numbers: np.ndarray
    label: np.ndarray


def instances_in(
    mask: np.ndarray, objects: Collection[int], stated: np.ndarray | None = None
) -> Instances:
    """Of the classes among `objects`. Where no number is `stated`, connected pieces stand in."""
    numbers, labels = np.where(mask == VOID, np.int32(UNKNOWN), np.int32(0)), list[int]()
    shown = np.flatnonzero(cv2.calcHist([mask], [0], None, [VOID + 1], [0, VOID + 1]))
    for label in sorted(set(shown.tolist()) & set(objects)):
        rest = mask == label
        if stated is not None:
            numbers[rest & (stated == CROWD)] = UNKNOWN
            given = stated[outlined := rest & (stated > 0)]
            used = np.cumsum(np.bincount(given, minlength=1) > 0)
            numbers[outlined] = len(labels) + used[given]
            labels += [label] * int(used[-1])
            rest &= stated == 0
        count, pieces = cv2.connectedComponents(rest.view(np.uint8))
        np.add(pieces, len(labels), out=numbers, where=rest)
        labels += [label] * (count - 1)
    return Instances(numbers, np.array(labels, np.int64))


def true_instances(sample: Sample, objects: Collection[int]) -> Instances:
    """At the photo's full size."""
    mask, stated = sample.full_mask, None
    if (runs := sample.instance_runs) is not None:
        stated = np.repeat(runs[0], runs[1]).reshape(mask.shape)
    return instances_in(mask, objects, stated)


def _square(reach: int) -> np.ndarray:
    return np.ones((2 * reach + 1,) * 2, np.uint8)


def interior_of(numbers: np.ndarray) -> np.ndarray:
    """How deep each pixel lies in its object, from 0 to `INTERIOR_LEVELS`; or `VOID`.

    Touching objects are thus hills with a valley between them.
    """
    filled = numbers.astype(np.float32)
    for _ in range(_GAP):
        filled = np.where(filled == UNKNOWN, cv2.dilate(filled, _square(1)), filled)
    known = filled != UNKNOWN
    lowest = cv2.erode(np.where(known, filled, np.float32(np.inf)), _square(1))
    is_outline = known & (cv2.dilate(filled, _square(1)) != lowest)
    depth = cv2.distanceTransform((~is_outline).view(np.uint8), cv2.DIST_L2, 3) + np.float32(0.5)
    inside = filled > 0
    own, depth = filled[inside].astype(np.int64), np.minimum(depth[inside], np.float32(_DEEPEST))
    np.maximum.at(deepest := np.zeros(own.max(initial=0) + 1, np.float32), own, depth)
    is_near = known & cv2.dilate(inside.view(np.uint8), _square(_RIM)).view(bool)
    interior = np.where(is_near, np.uint8(0), np.uint8(VOID))
    interior[inside] = INTERIOR_LEVELS * depth / deepest[own]
    return interior
