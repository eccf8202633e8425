"""Masks that say only what clicks, scribbles and boxes say. All their other pixels are void."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from holistic.boxes import Boxes, area, window
from holistic.sample import VOID, Category, resize_labels, working_shape
from holistic.windows import Shape

_CLICK_SHARE = 1 / 200
"""A click's radius, as a share of the photo's long side, so that an overview still shows it."""
_MOST_SCRIBBLED = 0.25
_WIDEST_STROKE = 1 / 12
"""Scribbles cover less than the first share of a photo, in strokes under the second of its side."""
_AMPLE_SHARE = 0.01
_SMALL_SIDE = 240
_OUTSIDE_POINTS = 3
"""A side of the grid whose points stand for what lies outside all boxes."""


def clicked(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The `mask` with a dot of its class at each of the `points`: rows of x, y and class."""
    dotted, radius = mask.copy(), round(_CLICK_SHARE * max(mask.shape))
    for x, y, label in points.astype(int).tolist():
        cv2.circle(dotted, (x, y), radius, label, cv2.FILLED)
    return dotted


def points_of_boxes(boxes: Boxes, shape: Shape, classes: Sequence[Category]) -> np.ndarray:
    """Clicks that stand in for boxes: at each one's centre, and on the background outside all."""
    covered, points = np.zeros(shape, bool), list[tuple[float, ...]]()
    for index in np.argsort(area(boxes.corners), kind="stable"):
        x, y = (boxes.corners[index, :2] + boxes.corners[index, 2:]) / 2
        if not covered[int(y), int(x)]:
            points.append((x, y, boxes.label[index]))
        covered[window(boxes.corners[index])] = True
    others = [k for k, category in enumerate(classes) if not category.is_object]
    if len(others) == 1:
        grid = (np.indices((_OUTSIDE_POINTS,) * 2).reshape(2, -1).T + 0.5) / _OUTSIDE_POINTS
        points += [(x, y, *others) for y, x in (grid * shape).astype(int) if not covered[y, x]]
    return np.array(points, float).reshape(-1, 3)


def is_scribbled(mask: np.ndarray) -> bool:
    """Whether it has strokes, and so does not say that the classes it lacks are absent."""
    known = (resize_labels(mask, working_shape(mask.shape, _SMALL_SIDE)) != VOID).view(np.uint8)
    if not 0 < known.mean() < _MOST_SCRIBBLED:
        return False
    depth = cv2.distanceTransform(np.pad(known, 1), cv2.DIST_L2, 3)
    return bool(2 * depth.max() < _WIDEST_STROKE * max(known.shape))


def is_mostly_strokes(masks: Iterable[np.ndarray]) -> bool:
    """Whether scribbles or clicks give most of the labelled pixels."""
    return sum(np.sum(own != VOID) * (1 if is_scribbled(own) else -1) for own in masks) > 0


def is_ample(mask: np.ndarray) -> bool:
    """Whether it labels as much as scribbles do, and more than clicks."""
    return bool((mask != VOID).mean() > _AMPLE_SHARE)


def filled(mask: np.ndarray) -> np.ndarray:
    """With each void pixel given the class of the nearest labelled one."""
    if not (known := mask != VOID).any():
        return mask
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return mask[known][nearest - 1]


def flooded(mask: np.ndarray, image: np.ndarray) -> np.ndarray:
    """With each stroke spread as far as the edges of the `image`, which may be smaller."""
    strokes = resize_labels(mask, image.shape)
    markers = np.pad((strokes + np.uint8(1)).astype(np.int32, "C"), 1)  # Void wraps round to 0.
    cv2.watershed(np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge"), markers)
    basins = markers[1:-1, 1:-1]
    return resize_labels(
        filled(np.where(basins > 0, basins - 1, VOID).astype(np.uint8)), mask.shape
    )
