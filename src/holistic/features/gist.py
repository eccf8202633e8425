"""GIST (Oliva and Torralba): Gabor energy at 4 scales and 8 orientations, on a 4x4 grid."""

import functools

import cv2
import numpy as np

from holistic.features.grid import blur

_SIDE = 224
_PAD = 16
_WINDOWS = (128, 64, 32, 16)
"""A filter passes a narrow band, so each is applied to a small window of the spectrum."""
_FINEST_FREQUENCY = 0.3
"""In cycles a pixel. Each further scale divides it by `_SCALE_STEP`."""
_SCALE_STEP = 1.85
_RADIAL_SHARPNESS = 3.5
_CONTRAST_SIGMA = 11
_LEAST_CONTRAST = 0.2


@functools.cache
def _filters(scale: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each orientation's rows and columns of the spectrum, and its gains there."""
    size = _SIDE + 2 * _PAD
    peak = _FINEST_FREQUENCY / _SCALE_STEP**scale
    angle = np.pi * np.arange(8)[:, None, None] / 8
    steps = np.arange(_WINDOWS[scale]) - _WINDOWS[scale] // 2
    rows = np.rint(size * peak * np.sin(angle)).astype(int) + steps[:, None]
    columns = np.rint(size * peak * np.cos(angle)).astype(int) + steps
    turn = np.angle(np.exp(1j * (np.arctan2(rows, columns) - angle)))
    gains = np.exp(
        -_RADIAL_SHARPNESS * (np.hypot(rows, columns) / size / peak - 1) ** 2 - 2 * np.pi * turn**2
    )
    return rows % size, columns % size, (gains * _WINDOWS[scale] ** 2 / size**2).astype(np.float32)


def gist(image: np.ndarray) -> np.ndarray:
    """512 root energies of the image after local contrast normalisation."""
    grey = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA
    )
    light = np.log1p(np.pad(grey, _PAD, "symmetric").astype(np.float32))
    light -= blur(light, _CONTRAST_SIGMA)
    spectrum = np.fft.fft2(
        light / (_LEAST_CONTRAST + np.sqrt(blur(light * light, _CONTRAST_SIGMA)))
    )
    energies = []
    for scale, window in enumerate(_WINDOWS):
        rows, columns, gains = _filters(scale)
        margin = window * _PAD // len(light)
        energy = np.abs(np.fft.ifft2(spectrum[rows, columns] * gains))[
            :, margin:-margin, margin:-margin
        ]
        energies += [cv2.resize(plane, (4, 4), interpolation=cv2.INTER_AREA) for plane in energy]
    return np.sqrt(np.ravel(energies), dtype=np.float32)
