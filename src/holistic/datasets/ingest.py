"""Raw files to samples. Unusable files are recorded, so that all are reported at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from holistic.datasets.catalogue import Catalogue, Entry
from holistic.datasets.masks import runs
from holistic.datasets.names import clean
from holistic.datasets.photos import MAX_PIXELS
from holistic.errors import InputError
from holistic.parallel import thread_map
from holistic.sample import VOID, Sample, resize_labels, to_png

THUMBNAIL = 128
"""Pixels a side: enough to show a thin crack, at 16 kB an image."""


@dataclass(frozen=True)
class Check:
    """What splitting needs of an image: its `problem` if any, a grey `thumbnail` to find copies by,
    its `scene` and `event`, and the `pixels` of each class followed by the void ones. It
    `is_partial` as its sample is.
    """

    id: str
    problem: str | None
    thumbnail: np.ndarray | None = None
    pixels: np.ndarray | None = None
    scene: str | None = None
    event: str | None = None
    is_partial: bool = False


def thumbnail_of(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)


def check_of(sample: Sample, classes: int, mask: np.ndarray | None = None) -> Check:
    """Without a thumbnail. Its full `mask` may be given, which saves decoding it."""
    pixels = None
    if sample.mask_png:
        shown = runs(sample.full_mask if mask is None else mask)
        pixels = np.bincount(*shown, minlength=VOID + 1).astype(np.int64)
        if sample.is_partial:  # A class that is tagged or boxed counts as a pixel.
            named = [*(sample.tags or []), *sample.boxes.label]
            pixels[named] = np.maximum(pixels[named], 1)
        pixels = np.append(pixels[:classes], pixels[VOID])
    return Check(sample.id, None, None, pixels, sample.scene, sample.event, sample.is_partial)


def read_sample(catalogue: Catalogue, entry: Entry, side: int) -> tuple[Sample, Check]:
    photo = catalogue.load(entry, side)
    if photo.shape[0] * photo.shape[1] > MAX_PIXELS:
        raise InputError(
            f"{entry.files['image']}: has more than {MAX_PIXELS:,} pixels, the limit for a photo "
            "with labels; cut it into parts"
        )
    labels, shape = catalogue.annotate(entry, photo), photo.image.shape[:2]
    mask, depth, numbers = labels.mask, labels.depth, labels.instances
    sample = Sample(
        entry.id,
        *photo.shape,
        shape[0],
        shape[1],
        image_png=to_png(photo.image),
        mask_png=None if mask is None else to_png(resize_labels(mask, shape)),
        full_mask_png=None if mask is None or mask.shape == shape else to_png(mask),
        full_boxes=labels.boxes,
        scene=entry.scene,
        event=labels.event or entry.scene,
        saliency_png=None if labels.saliency is None else to_png(labels.saliency * np.uint8(255)),
        depth=None if depth is None else np.where(np.isfinite(depth) & (depth > 0), depth, 0),
        layout=photo.layout,
        is_partial=labels.is_partial,
        points=labels.points,
        tags=labels.tags,
        instance_runs=None if numbers is None else np.array(runs(numbers), np.int32),
    )
    check = check_of(sample, len(catalogue.classes), mask)
    return sample, replace(check, thumbnail=thumbnail_of(photo.image))


def ingest(
    catalogue: Catalogue, entries: Sequence[Entry], side: int
) -> tuple[list[Sample], list[Check]]:
    def attempt(entry: Entry) -> tuple[Sample | None, Check]:
        try:
            return read_sample(catalogue, entry, side)
        except InputError as error:
            return None, Check(entry.id, clean(error))

    results = thread_map(attempt, entries)
    return [sample for sample, _ in results if sample], [check for _, check in results]
