"""What becomes of photos without a mask: they teach, and are scored only for want of masks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from holistic.boxes import Boxes
from holistic.datasets.catalogue import Annotation, Entry
from holistic.datasets.photos import Photo
from holistic.datasets.sparse import clicked, is_scribbled, points_of_boxes
from holistic.errors import InputError
from holistic.folds import INNER_FOLDS
from holistic.sample import VOID, Category


def _shows_something(entry: Entry) -> bool:
    """Whether it has a mask, and not only a drawing that says that it shows no object."""
    return entry.has("mask") and bool(getattr(entry.inline, "outlines", True))


def with_stand_ins(entries: Sequence[Entry]) -> list[Entry]:
    """Clicks and boxes stand in for masks where a part has too few of those to be scored."""
    lacking = {
        part
        for part, least in (("test", 1), ("val", 1), (None, 2 * INNER_FOLDS))
        if sum(_shows_something(e) for e in entries if e.part == part) < least
    }
    if not any(e.part == "test" for e in entries) and None not in lacking:
        lacking.discard("val")
    return [
        replace(e, stands_in=True) if e.part in lacking and e.is_placed and not e.has("mask") else e
        for e in entries
    ]


def with_weak_labels(
    found: Annotation, entry: Entry, photo: Photo, lookup: np.ndarray, classes: Sequence[Category]
) -> Annotation:
    """Without a mask of its own, it gets a sparse one. `lookup` gives each class's new position."""
    points = np.array(entry.points or [], float).reshape(-1, 3)
    if ((points[:, :2] < 0) | (points[:, :2] > photo.shape[::-1])).any():
        raise InputError(f"{entry.files.get('image', entry.id)}: one of its points lies outside it")
    points[:, :2] = np.minimum(points[:, :2], np.subtract(photo.shape[::-1], 1))
    points[:, 2] = lookup[points[:, 2].astype(int)]
    points = points[points[:, 2] != VOID]
    given = [*(entry.tags or []), *(found.tags or [])]
    tags = sorted(set(lookup[given].tolist()) - {VOID}) or None
    found = replace(found, points=points if len(points) else None, tags=tags)
    if found.mask is not None and not found.is_partial:
        return found
    mask = np.full(photo.shape, VOID, np.uint8) if found.mask is None else found.mask
    if entry.stands_in and not len(points) and (mask == VOID).all():
        points = points_of_boxes(found.boxes or Boxes(), photo.shape, classes)
    return replace(found, mask=clicked(mask, points), is_partial=True)


def judged_for_scribbles(found: Annotation) -> Annotation:
    if found.is_partial or found.mask is None or not is_scribbled(found.mask):
        return found
    return replace(found, is_partial=True)
