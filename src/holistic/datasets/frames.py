"""Labels on photos that EXIF turns. Some tools draw on the stored pixels, and some upright."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from holistic.datasets.photos import Photo, opened, orientation_of, upright
from holistic.errors import InputError
from holistic.sample import resize_labels

CLEARLY_BETTER = 1.2
"""Labels in the wrong frame cross edges by chance, so both frames then score much the same."""


def edge_strength(labels: np.ndarray, photo: Photo) -> float:
    """The photo's mean gradient along the outlines of the labels."""
    square = np.ones((3, 3), np.uint8)
    gradient = cv2.morphologyEx(photo.image, cv2.MORPH_GRADIENT, square).sum(axis=2)
    small = resize_labels(labels, photo.image.shape).astype(np.float32)
    outline = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, square) > 0
    return float(gradient[outline].mean()) if outline.any() else 0.0


def is_stored(labels: np.ndarray, photo: Photo, source: object, frame: str | None) -> bool:
    """Whether labels lie on the photo's stored pixels, and must be turned as it was.

    Their size tells, except after a half turn, in a mirror image or in a square photo. Then the
    data set's `frame` decides, or else which way the outlines follow the photo's edges.
    """
    fits_upright = labels.shape == photo.shape
    stored_shape = photo.shape[::-1] if photo.orientation > 4 else photo.shape
    fits_stored = photo.orientation in range(2, 9) and labels.shape == stored_shape
    if not fits_upright and not fits_stored:
        raise InputError(
            f"{source}: is {labels.shape[1]}x{labels.shape[0]}, "
            f"but its photo is {photo.shape[1]}x{photo.shape[0]}"
        )
    if fits_upright != fits_stored:
        return fits_stored
    if frame:
        return frame == "stored"
    turned = upright(labels, photo.orientation)
    if np.array_equal(turned, labels):
        return False
    as_drawn, as_turned = edge_strength(labels, photo), edge_strength(turned, photo)
    if max(as_drawn, as_turned) > CLEARLY_BETTER * min(as_drawn, as_turned):
        return as_turned > as_drawn
    raise InputError(
        f"{source}: its photo is turned or mirrored by EXIF, and the labels fit either way; "
        "set `label_frame` to `upright` if they were drawn as viewers show it, or else to `stored`"
    )


def fit_to_photo(
    labels: np.ndarray, photo: Photo, source: object, frame: str | None = None
) -> np.ndarray:
    """Labels (height, width) in the photo's upright frame."""
    return upright(labels, photo.orientation) if is_stored(labels, photo, source, frame) else labels


def frame_of(pairs: Iterable[tuple[Path, Path]]) -> str | None:
    """The frame of a data set's masks, if all those of photos with a quarter turn agree on it."""
    frames = set()
    for photo, mask in pairs:
        with suppress(InputError), opened(photo) as picture:
            # Without this test, Pillow decodes a whole PNG to look for EXIF at its end.
            is_turned = "exif" in picture.info and orientation_of(picture) > 4
            if is_turned and picture.width != picture.height:
                with opened(mask) as labels:
                    stored = labels.size == picture.size and orientation_of(labels) == 1
                frames.add("stored" if stored else "upright")
    return frames.pop() if len(frames) == 1 else None
