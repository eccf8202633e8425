"""From a classifier's scores and a photo's labels to its patches' probabilities, and to a mask."""

from dataclasses import replace

import numpy as np

from holistic.boxes import area
from holistic.datasets.masks import runs
from holistic.features.grid import grid_shape, resize
from holistic.features.guided import guided_maps
from holistic.learners.linear import softmax
from holistic.sample import VOID, Sample, to_png
from holistic.teaching.knowledge import Knowledge

FORBIDDEN = np.float32(30)
"""What a class loses from its logit where labels rule it out."""
_BOX_FILL = 0.3
_LEAST_AREA = 0.02
"""An object fills the first share of its box, and a named class the second of its photo."""
_MOST_LIFT = 8.0
_SMOOTHING_STEPS = 3
_LIKELY = 0.05
SURE = 0.6
"""A less likely guess stays void."""


def _lift(logits: np.ndarray, label: int, share: float) -> None:
    """Raise a class, in place, until it wins that `share` of the patches."""
    others = np.delete(logits, label, axis=-1).max(axis=-1)
    needed = np.quantile(others - logits[..., label], share)
    logits[..., label] += np.clip(needed + 1, 0, _MOST_LIFT)


def guessed(
    logits: np.ndarray, known: Knowledge, labelled: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """Probabilities (patches, classes) that agree with the labels, from a grid of `logits`.

    `labelled` (patches, classes) has the shares of clicks and scribbles under each patch.
    """
    shape, classes = logits.shape[:2], logits.shape[2]
    allowed = np.dstack([known.allowed(label, shape) for label in range(classes)])
    allowed |= ~allowed.any(axis=2, keepdims=True)
    logits = logits - FORBIDDEN * ~allowed
    windows = known.windows(shape)
    for index in np.argsort(-area(known.boxes.corners), kind="stable"):
        _lift(logits[windows[index]], known.boxes.label[index], _BOX_FILL)
    for label in np.setdiff1d(np.flatnonzero(known.present), known.boxes.label).tolist():
        _lift(logits, label, _LEAST_AREA)
    probabilities, is_labelled = softmax(logits).reshape(-1, classes), labelled.any(axis=1)
    given = labelled[is_labelled] / labelled[is_labelled].sum(axis=1, keepdims=True)
    for _ in range(_SMOOTHING_STEPS):
        probabilities[is_labelled] = given
        probabilities = (probabilities[neighbours].mean(axis=1) + 1e-6) * allowed.reshape(
            -1, classes
        )
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    probabilities[is_labelled] = given
    return probabilities


def _instance_runs(mask: np.ndarray, known: Knowledge) -> np.ndarray:
    """A pixel belongs to the smallest box of its class that holds it."""
    numbers, windows = np.zeros(mask.shape, np.int32), known.windows(mask.shape)
    for index in np.argsort(-area(known.boxes.corners), kind="stable"):
        numbers[windows[index]][mask[windows[index]] == known.boxes.label[index]] = index + 1
    return np.array(runs(numbers), np.int32)


def with_guessed_mask(sample: Sample, probabilities: np.ndarray, known: Knowledge) -> Sample:
    """From a grid of `probabilities`, along the photo's edges. Its own labels stay as they are."""
    highest = probabilities.max(axis=(0, 1))
    likely = np.flatnonzero(highest >= min(_LIKELY, highest.max()))
    cells = resize(np.ascontiguousarray(probabilities[..., likely]), grid_shape(sample.shape))
    maps = np.array(
        [
            own * known.allowed(label, sample.shape)
            for label, own in zip(likely.tolist(), guided_maps(sample.image, cells), strict=True)
        ]
    ).clip(0)
    is_sure = maps.max(axis=0) > SURE * maps.sum(axis=0)
    is_sure &= resize(probabilities.sum(axis=2), sample.shape) > 0.5
    guess = np.where(is_sure, likely[maps.argmax(axis=0)], VOID).astype(np.uint8)
    mask = np.where((own := sample.mask) == VOID, guess, own)
    numbers = _instance_runs(mask, known) if len(known.boxes.label) else None
    return replace(sample, mask_png=to_png(mask), full_mask_png=None, instance_runs=numbers)
