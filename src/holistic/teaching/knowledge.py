"""What a photo's weak labels say, and what they rule out.

Labels say that classes are present. They rule out the others only if labels of their kind prove to
be complete, which is measured against what a first classifier is sure of.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holistic.boxes import Boxes, rescale, window
from holistic.sample import VOID, Sample

_COMPLETE = 0.8
"""Labels of a kind are complete if they name this share of the classes that are surely there.
A single class needs half of it, since the classifier may be surely wrong about one."""
_SURE = 0.8
_LEAST_SURE_AREA = 0.02
_PRIOR_PHOTOS = 5
"""Each class starts with so many photos at the share of its kind."""
KINDS = ("strokes", "tags", "boxes")


def named_classes(sample: Sample, classes: int) -> dict[str, np.ndarray]:
    """For each kind of label that a partial sample has, a mask of the classes that it names."""
    named: dict[str, Any] = {
        "strokes": np.flatnonzero(np.bincount(sample.mask.ravel())[:VOID]),
        "tags": sample.tags or [],
        "boxes": (sample.full_boxes or Boxes()).label,
    }
    return {kind: np.isin(np.arange(classes), own) for kind, own in named.items() if len(own)}


def _speaking(named: Mapping[str, np.ndarray]) -> set[str]:
    """The kinds that may rule classes out. Beside boxes, strokes may only stand in for those."""
    return set(named) - ({"strokes"} if "boxes" in named else set())


def complete_classes(
    named: Sequence[Mapping[str, np.ndarray]], probabilities: Sequence[np.ndarray]
) -> dict[str, np.ndarray]:
    """For each kind, a mask of the classes that are absent wherever it does not name them.

    `probabilities` has each photo's (patches, classes).
    """
    complete = {}
    for kind in KINDS:
        photos = [index for index, own in enumerate(named) if kind in _speaking(own)]
        if not photos:
            continue
        said = np.array([named[index][kind] for index in photos])
        sure = (
            np.array([(probabilities[k] > _SURE).mean(axis=0) for k in photos]) > _LEAST_SURE_AREA
        )
        sure &= (is_used := said.any(axis=0))
        right, seen = (said & sure).sum(axis=0), sure.sum(axis=0)
        overall = (right.sum() + 1) / (seen.sum() + 1)
        own = (right + _PRIOR_PHOTOS * overall) / (seen + _PRIOR_PHOTOS)
        complete[kind] = is_used & (overall >= _COMPLETE) & (own >= _COMPLETE / 2)
    return complete


@dataclass(frozen=True)
class Knowledge:
    """Masks of the classes that are `present` and `absent` in a photo, and of those that are
    `boxed`, which lie only inside its `boxes`. Those are in shares of the photo.
    """

    present: np.ndarray
    absent: np.ndarray
    boxed: np.ndarray
    boxes: Boxes

    @classmethod
    def of(
        cls,
        sample: Sample,
        named: Mapping[str, np.ndarray],
        complete: Mapping[str, np.ndarray],
        classes: int,
    ) -> Knowledge:
        none = np.zeros(classes, bool)
        present = np.any([none, *named.values()], axis=0)
        covered = {kind: complete[kind] for kind in _speaking(named) if kind in complete}
        boxes = sample.full_boxes or Boxes()
        shares = Boxes(
            rescale(boxes.corners, sample.full_shape, (1, 1)), boxes.label, boxes.difficult
        )
        absent = np.any([none, *covered.values()], axis=0) & ~present
        return cls(present, absent, covered.get("boxes", none) & named.get("boxes", none), shares)

    def windows(self, shape: tuple[int, ...]) -> list[tuple[slice, slice]]:
        """Of its boxes, on a grid of that `shape`."""
        return [window(corners) for corners in rescale(self.boxes.corners, (1, 1), shape)]

    def allowed(self, label: int, shape: tuple[int, ...]) -> np.ndarray:
        """Where a class may be, on a grid of that `shape`."""
        mask = np.full(shape[:2], not (self.absent[label] or self.boxed[label]))
        if self.boxed[label]:
            for where, own in zip(self.windows(shape), self.boxes.label, strict=True):
                mask[where] |= own == label
        return mask
