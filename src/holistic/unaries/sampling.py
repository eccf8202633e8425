"""How much each class weighs in training, and which cells a pixel classifier learns from."""

from collections.abc import Sequence

import numpy as np

from holistic.features.grid import at_cells
from holistic.sample import VOID, Sample
from holistic.seeds import generator

_LEAST_SHARE = 1e-4
"""A rarer class weighs as if it had this share of the pixels, or a few would decide the fit."""


def class_weights(areas: np.ndarray, balance: float) -> np.ndarray:
    """A weight for each class, in proportion to `area ** -balance`, with a mean of 1 over pixels.

    `areas` (classes,) count pixels. At `balance` 1 all classes weigh the same in total.
    """
    weights = np.maximum(areas, max(1, _LEAST_SHARE * areas.sum())) ** -float(balance)
    return weights * max(areas.sum(), 1) / max(weights @ areas, 1e-9)


def draw_cells(
    samples: Sequence[Sample], classes: int, count: int, balance: float, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """About `count` labelled cells in all, as each image's (flat cell indices, labels).

    A class is drawn in proportion to its area to the power `1 - balance`.
    """
    labels = [at_cells(sample.mask).ravel() for sample in samples]
    areas = sum(
        (np.bincount(cells, minlength=VOID + 1)[:classes] for cells in labels), np.zeros(classes)
    )
    chance = np.zeros(VOID + 1)
    chance[:classes] = class_weights(areas, balance) * count / max(areas.sum(), 1)
    drawn = []
    for sample, cells in zip(samples, labels, strict=True):
        kept = np.flatnonzero(
            generator(seed, "cells", sample.id).random(len(cells)) < chance[cells]
        )
        drawn.append((kept, cells[kept]))
    return drawn
