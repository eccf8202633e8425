"""Class colours that can be told apart in an overlay."""

import functools
import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import ImageColor

from holistic.sample import Category

VOID_COLOUR = (224, 224, 192)
"""Cream, as in PASCAL VOC."""
TINT = 0.55
"""The colour's share in a tinted pixel."""
_LIGHTNESS_WEIGHT = 0.5
"""Lightness tells tints apart less than hue does, since the photo under them varies in it."""
_DISTINCT = 26
"""The distance in CIELAB at which two tints are plainly different."""
_LEVELS = (0, 51, 102, 153, 204, 255)
_BRIGHT = 153
"""A spare colour has a channel this high, or its tint would look like a shadow."""


def _appearance(colours: Sequence[Sequence[int]] | np.ndarray) -> np.ndarray:
    """RGB colours as tints of middle grey, in CIELAB."""
    tints = TINT * np.array([colours], np.float32) / 255 + (1 - TINT) / 2
    return cv2.cvtColor(tints, cv2.COLOR_RGB2Lab)[0] * (_LIGHTNESS_WEIGHT, 1, 1)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From each of the first CIELAB colours to the nearest of the second."""
    return np.linalg.norm(first[:, None] - second, axis=2).min(axis=1, initial=np.inf)


@functools.cache
def _distinct(classes: tuple[Category, ...]) -> np.ndarray:
    colours = np.array([ImageColor.getrgb(category.colour)[:3] for category in classes], np.uint8)
    taken = np.zeros((0, 3))
    unfit = []
    for position, own in enumerate(_appearance(colours)):
        if _distances(own[None], taken) >= _DISTINCT:
            taken = np.vstack([taken, own])
        else:
            unfit.append(position)
    spare = np.array([c for c in itertools.product(_LEVELS, repeat=3) if max(c) >= _BRIGHT])
    looks, void = _appearance(spare), _appearance([VOID_COLOUR])
    room = _distances(looks, np.vstack([taken, void]))
    for position in unfit:
        if not room.any():  # There are more classes than colours, so the colours come round again.
            room = _distances(looks, void)
        colours[position] = spare[best := room.argmax()]
        room = np.minimum(room, _distances(looks, looks[[best]]))
    return colours


def distinct_colours(classes: Sequence[Category]) -> np.ndarray:
    """RGB bytes for each class: its own colour, unless that looks like an earlier class's.

    Such a class gets the bright colour that is farthest from all the others.
    """
    return _distinct(tuple(classes)).copy()


def hex_colours(classes: Sequence[Category]) -> dict[str, str]:
    """The same colours as `#rrggbb`, by class name."""
    colours = distinct_colours(classes)
    return {
        c.name: f"#{colour.tobytes().hex()}" for c, colour in zip(classes, colours, strict=True)
    }
