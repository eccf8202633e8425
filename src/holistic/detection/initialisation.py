"""First components for a class: grouped by aspect, turned to face one way, and whitened."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from holistic.boxes import area
from holistic.detection import box_cues
from holistic.detection.detections import MASK_SIDE
from holistic.detection.part_model import Component
from holistic.detection.parts import PART
from holistic.detection.whitening import Background
from holistic.features.hog import CELL, hog, mirror

OBJECTS_A_COMPONENT = 6
_PARTS = 6
_ROOT_CELLS = (20, 42)
"""The least and the greatest area of a root filter."""
_SMALL_QUANTILE = 0.2
"""A root is no larger than this share of its objects, as in Felzenszwalb et al."""
_MOST_ASPECT = 3.5
_LEAST_ROOT_SIDE = 3
_COVERED_ENERGY = 0.1
"""The share of energy left under a part, so that the next prefers another place."""
_DEFORMATION = (0, -0.5, 0, -0.5)
"""The first rewards of dx, dx squared, dy and dy squared."""

log = logging.getLogger(__name__)


def _warped(image: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The HOG of a box stretched to `size` cells."""
    sides = corners[2:] - corners[:2]
    outer = np.maximum(np.rint(sides * (1 + 2 / np.array(size[::-1]))), 2).astype(int)
    patch = cv2.getRectSubPix(image, outer.tolist(), ((corners[:2] + corners[2:] - 1) / 2).tolist())
    target = ((size[1] + 2) * CELL, (size[0] + 2) * CELL)
    return hog(cv2.resize(patch, target, interpolation=cv2.INTER_AREA))[1:-1, 1:-1]


def _facing(windows: np.ndarray, background: Background) -> np.ndarray:
    """Which windows to mirror so that all agree: the leading direction of their asymmetry."""
    asymmetry = windows - mirror(windows)
    whitened = background.filters(asymmetry + background.mean).reshape(len(windows), -1)
    agreement = asymmetry.reshape(len(windows), -1) @ whitened.T
    np.fill_diagonal(agreement, 0)
    leading = np.linalg.eigh(agreement + agreement.T)[1][:, -1]
    return leading * leading[0] < 0


def _anchors(detail: np.ndarray) -> np.ndarray:
    """Parts go, one after another, where the filter has most positive energy left."""
    energy = (np.maximum(detail, 0) ** 2).sum(axis=2)
    anchors = []
    for _ in range(_PARTS):
        sums = sliding_window_view(energy, (PART, PART)).sum(axis=(2, 3))
        top, left = np.unravel_index(sums.argmax(), sums.shape)
        anchors.append((top, left))
        energy[top : top + PART, left : left + PART] *= _COVERED_ENERGY
    return np.array(anchors, np.int64)


def _component(
    label: int, images: Sequence[np.ndarray], corners: np.ndarray, background: Background
) -> Component:
    sides = corners[:, 2:] - corners[:, :2]
    aspect = np.clip(np.median(sides[:, 1] / sides[:, 0]), 1 / _MOST_ASPECT, _MOST_ASPECT)
    cells = np.clip(np.quantile(area(corners), _SMALL_QUANTILE) / (2 * CELL) ** 2, *_ROOT_CELLS)
    size = (
        max(_LEAST_ROOT_SIDE, round((cells * aspect) ** 0.5)),
        max(_LEAST_ROOT_SIDE, round((cells / aspect) ** 0.5)),
    )
    coarse, fine = (
        np.stack([_warped(*pair, shape) for pair in zip(images, corners, strict=True)])
        for shape in (size, (2 * size[0], 2 * size[1]))
    )
    turn = _facing(coarse, background)[:, None, None, None]
    root, detail = (np.where(turn, mirror(w), w).mean(axis=0) for w in (coarse, fine))
    proposal = background.filters(root[None])[0]
    anchors = _anchors(
        background.filters(detail.reshape(-1, 1, 1, detail.shape[2])).reshape(detail.shape)
    )
    parts = background.filters(np.stack([detail[y : y + PART, x : x + PART] for y, x in anchors]))
    filters = np.concatenate([proposal.ravel(), parts.ravel()])
    means = [root, *(detail[y : y + PART, x : x + PART] for y, x in anchors)]
    typical = np.concatenate([mean.ravel() for mean in means])
    plain = np.resize(background.mean, len(filters))
    # As an SVM's would: the mean object scores 1, and the background -1.
    filters *= 2 / max(filters @ (typical - plain), 1e-6)
    weights = np.concatenate([filters, np.tile(_DEFORMATION, _PARTS)], dtype=np.float32)
    shape = np.full((MASK_SIDE, MASK_SIDE), 255, np.uint8)
    proposal /= max(proposal.ravel() @ (root - background.mean).ravel(), 1e-6) ** 0.5
    cue_weights = np.zeros(box_cues.LENGTH, np.float32)
    bias = float(1 - filters @ typical)
    return Component(label, proposal, anchors, weights, cue_weights, bias, 0.0, shape)


def initial_components(
    label: int,
    name: str,
    images: Sequence[np.ndarray],
    corners: np.ndarray,
    background: Background,
    wanted: int,
) -> list[Component]:
    """Up to `wanted` components for one class's boxes `corners` (boxes, 4), split by aspect.

    `images` holds the image of each box.
    """
    count = min(wanted, max(len(corners) // OBJECTS_A_COMPONENT, 1), len(corners))
    if count < wanted:
        log.info("%s has %d boxes, so %d component(s), not %d", name, len(corners), count, wanted)
    sides = corners[:, 2:] - corners[:, :2]
    by_aspect = np.argsort(sides[:, 1] / sides[:, 0], kind="stable")
    return [
        _component(label, [images[i] for i in group], corners[group], background)
        for group in (np.array_split(by_aspect, count) if count else [])
    ]
