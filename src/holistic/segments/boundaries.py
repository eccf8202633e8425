"""A boundary map from multi-scale gradients, with weights learned from training masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from holistic.features.grid import blur, lab, resize
from holistic.features.scores import PixelScores
from holistic.learners.linear import Linear, fit_logistic
from holistic.parallel import thread_map
from holistic.sample import VOID, Sample
from holistic.seeds import generator, stable_hash

_TRAINING_IMAGES = 150
_PIXELS_AN_IMAGE = 300
_FINE_SIGMA = 0.8
"""In pixels. The other blurs are in pixels of the image at half its size."""
_COLOUR_SIGMAS = (0.9, 2)
_TEXTURE_SIGMAS = (0.9, 1.7)
_SURROUND_SIGMA = 2
_DIAGONAL = 0.707
_MOST_CLASSES = 8
_BORDER_WINDOWS = (3, 9)
"""A pixel is on a border if the first window holds two labels, and inside if the second has one."""


@dataclass(frozen=True)
class Cues:
    """Lab colour, texture energy at half size, and gradient strengths at each of their sizes."""

    colours: np.ndarray
    texture: np.ndarray
    gradients: list[np.ndarray]


def _squared_gradient(maps: np.ndarray) -> np.ndarray:
    across, down = (cv2.Sobel(maps, -1, dx, 1 - dx, ksize=1) for dx in (1, 0))
    return across * across + down * down


def _strengths(maps: np.ndarray, groups: Sequence[Sequence[float]]) -> np.ndarray:
    """The root of the gradient's length over each group of channels."""
    squares = cv2.transform(_squared_gradient(maps), np.array(groups, np.float32))
    return np.atleast_3d(cv2.sqrt(cv2.sqrt(squares)))


def measure_cues(image: np.ndarray, probabilities: np.ndarray | None = None) -> Cues:
    """Gradients of colour at three scales, of texture at two, and of class probabilities."""
    colours = lab(image)
    fine = blur(colours, _FINE_SIGMA)
    half = cv2.pyrDown(colours)
    light = np.ascontiguousarray(fine[..., 0])
    across, down = (cv2.Sobel(light, -1, dx, 1 - dx, ksize=1) for dx in (1, 0))
    oriented = cv2.merge([across, down, (across + down) * _DIAGONAL, (across - down) * _DIAGONAL])
    texture = blur(cv2.pyrDown(cv2.sqrt(np.abs(oriented))), _TEXTURE_SIGMAS[0])
    light_and_hue = [[1, 0, 0], [0, 1, 1]]
    together = [[1, 1, 1, 1]]
    edges = _strengths(fine, light_and_hue)
    surround = blur(cv2.pyrDown(edges), _SURROUND_SIGMA)
    gradients = [
        edges,
        surround,  # With a negative weight, it quiets edges inside textures.
        *(_strengths(blur(half, sigma), light_and_hue) for sigma in _COLOUR_SIGMAS),
        _strengths(texture, together),
        _strengths(blur(texture, _TEXTURE_SIGMAS[1]), together),
    ]
    if probabilities is not None:
        # OpenCV filters only so many channels, and an image shows few classes.
        likeliest = np.argsort(-probabilities.sum(axis=(0, 1)), kind="stable")[:_MOST_CLASSES]
        squares = _squared_gradient(np.ascontiguousarray(probabilities[..., likeliest]))
        # The root of the gradient's length, as in `_strengths`.
        gradients.append(np.atleast_3d(squares).sum(axis=2, keepdims=True) ** 0.25)
    return Cues(colours, texture, gradients)


def boundary_map(cues: Cues, model: Linear) -> np.ndarray:
    """The logit that a boundary between classes passes each pixel."""
    by_shape: dict[tuple[int, ...], np.ndarray] = {}
    start = 0
    for maps in cues.gradients:
        weights = model.weights[start : start + maps.shape[2]].T
        by_shape[maps.shape[:2]] = cv2.transform(maps, weights) + by_shape.get(maps.shape[:2], 0)
        start += maps.shape[2]
    shape = cues.colours.shape
    return np.sum([resize(part, shape) for part in by_shape.values()], axis=0) + model.bias


def _drawn(samples: Sequence[Sample], seed: int) -> list[int]:
    """The positions of those that the boundary model learns from."""
    drawn = sorted(range(len(samples)), key=lambda index: stable_hash(seed, samples[index].id))
    return sorted(drawn[:_TRAINING_IMAGES])


def fit_boundaries(
    samples: Sequence[Sample], scores: Sequence[PixelScores] | None, seed: int
) -> Linear:
    """Logistic regression between pixels on class borders and pixels far inside a class.

    Without class `scores`, it learns from colour and texture alone.
    """

    def draw(index: int) -> tuple[np.ndarray, np.ndarray]:
        sample = samples[index]
        mask = sample.mask
        on, near = (
            cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8)) > 0
            for size in _BORDER_WINDOWS
        )
        rng = generator(seed, "boundaries", sample.id)
        kinds = np.flatnonzero(on), np.flatnonzero(~near & (mask != VOID))
        border, inside = (rng.permutation(kind)[:_PIXELS_AN_IMAGE] for kind in kinds)
        cues = measure_cues(sample.image, scores[index].probabilities if scores else None)
        maps = np.dstack([resize(part, mask.shape) for part in cues.gradients])
        maps = maps.reshape(mask.size, -1)
        # Painted borders miss the true edge by a few pixels, so each moves to the best near it.
        steps = np.arange(-2, 3)
        around = (border[:, None] + np.append(steps, steps * mask.shape[1])).clip(0, mask.size - 1)
        border = around[np.arange(len(border)), maps[around, :2].sum(axis=2).argmax(axis=1)]
        return maps[np.append(border, inside)], np.arange(len(border) + len(inside)) < len(border)

    inputs, on = zip(*thread_map(draw, _drawn(samples, seed)), strict=True)
    return fit_logistic(np.vstack(inputs), np.concatenate(on))
