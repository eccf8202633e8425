"""Coarse maps brought to an image's size along its edges: the fast guided filter of He and Sun."""

from collections.abc import Iterator

import cv2
import numpy as np

from holistic.features.grid import resize

_WINDOW = (3, 3)
_SMOOTHING = 1e-3
"""The filter's epsilon: colour variance below this, on a scale of 0 to 1, is no edge."""


def guided_maps(image: np.ndarray, maps: np.ndarray) -> Iterator[np.ndarray]:
    """Each channel of `maps`, fitted near each of its cells as a linear function of colour."""
    guide = image * np.float32(1 / 255)
    small = resize(guide, maps.shape)
    mean = cv2.blur(small, _WINDOW)
    products = (small[..., None] * small[..., None, :]).reshape(*mean.shape[:2], 9)
    covariance = (
        cv2.blur(products, _WINDOW).reshape(*mean.shape, 3) - mean[..., None] * mean[..., None, :]
    )
    covariance += np.float32(_SMOOTHING) * np.eye(3, dtype=np.float32)
    inverse = np.cross(covariance[:, :, [1, 2, 0]], covariance[:, :, [2, 0, 1]])
    inverse /= np.einsum("yxc,yxc->yx", inverse[:, :, 0], covariance[:, :, 0])[..., None, None]
    guide = cv2.cvtColor(guide, cv2.COLOR_RGB2RGBA)  # A fourth channel of ones, for the offset.
    for index in range(maps.shape[2]):
        level = cv2.blur(maps[..., index], _WINDOW)
        cross = cv2.blur(small * maps[..., index, None], _WINDOW) - mean * level[..., None]
        slope = np.einsum("yxab,yxb->yxa", inverse, cross)
        fit = np.dstack([slope, level - np.einsum("yxc,yxc->yx", slope, mean)])
        yield cv2.transform(resize(cv2.blur(fit, _WINDOW), image.shape) * guide, np.ones((1, 4)))
