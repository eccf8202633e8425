"""Cheaper labels made from full ones, to measure what each kind and amount is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from holistic.datasets.copies import Copies
from holistic.datasets.ingest import thumbnail_of
from holistic.datasets.sparse import clicked, points_of_boxes
from holistic.evaluation.budgets import Budget
from holistic.instances.truth import instances_in
from holistic.pipeline.describe import Described
from holistic.pipeline.suggestions import Coverage, photo_vector
from holistic.sample import VOID, Category, Sample, resize_labels, to_png
from holistic.seeds import generator
from holistic.settings import SplitSettings

MASKS_A_CLASS = 2
_SCRIBBLED_SHARE = 0.05
_STROKE_LENGTH = 0.15
_STROKE_WIDTH = 0.01
"""As shares of the photo's long side."""
_MOST_STROKES = 2000
_CLICKED_PIECES = 20
_LEAST_CLICKED_SHARE = 0.002


def _present(sample: Sample) -> np.ndarray:
    return np.flatnonzero(np.bincount(sample.mask.ravel())[:VOID])


def _clicks(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """People's, or else one at random in each large piece and in each class's largest."""
    if sample.points is not None:
        return sample.points
    pieces = instances_in(mask := sample.full_mask, range(VOID))
    areas, points = np.bincount(pieces.numbers.ravel().clip(0))[1:], list[tuple[int, int, int]]()
    for rank, piece in enumerate(np.argsort(-areas, kind="stable").tolist()):
        label = int(pieces.label[piece])
        is_large = rank < _CLICKED_PIECES and areas[piece] > _LEAST_CLICKED_SHARE * mask.size
        if is_large or all(label != point[2] for point in points):
            y, x = divmod(rng.choice(np.flatnonzero(pieces.numbers == piece + 1)), mask.shape[1])
            points.append((x, y, label))
    return np.array(points, float).reshape(-1, 3)


def scribbles(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Straight strokes on 5% of the pixels, through each class in turn, cut off where it ends."""
    sparse = np.full(mask.shape, VOID, np.uint8)
    length, width = (share * max(mask.shape) for share in (_STROKE_LENGTH, _STROKE_WIDTH))
    places = [np.flatnonzero(mask == label) for label in np.unique(mask[mask != VOID])]
    left = _SCRIBBLED_SHARE * mask.size
    for turn in range(_MOST_STROKES if places else 0):
        y, x = divmod(int(rng.choice(places[turn % len(places)])), mask.shape[1])
        reach = int(length / 2 + width)
        where = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        centre, angle = np.array([min(x, reach), min(y, reach)]), rng.uniform(0, np.pi)
        half = length / 2 * np.array([np.cos(angle), np.sin(angle)])
        ends = (tuple((centre + way * half).astype(int).tolist()) for way in (-1, 1))
        line = cv2.line(np.zeros_like(mask[where]), *ends, 1, max(1, round(width)))
        _, pieces = cv2.connectedComponents(line & (mask[where] == mask[y, x]))
        stroke = (pieces == pieces[centre[1], centre[0]]) & (pieces > 0) & (sparse[where] == VOID)
        if (left := left - stroke.sum()) < 0:
            break
        sparse[where][stroke] = mask[y, x]
    return sparse


def weakened(
    sample: Sample, kind: str, is_alone: bool, classes: Sequence[Category], rng: np.random.Generator
) -> Sample:
    """With only labels of one `kind`. If that `is_alone`, boxes stand in for masks."""
    mask = np.full(sample.full_shape, VOID, np.uint8)
    boxes = sample.full_boxes if kind == "boxes" else None
    if kind == "clicks":
        mask = clicked(mask, _clicks(sample, rng))
    elif kind == "scribbles":
        mask = scribbles(sample.full_mask, rng)
    elif boxes and is_alone:
        mask = clicked(mask, points_of_boxes(boxes, sample.full_shape, classes))
    tags = [int(k) for k in _present(sample) if not classes[k].is_background and kind == "tags"]
    return replace(
        sample,
        mask_png=to_png(resize_labels(mask, sample.shape)),
        full_mask_png=to_png(mask),
        full_boxes=boxes,
        scene=None,
        instance_runs=None,
        is_partial=True,
        points=None,
        tags=tags or None,
    )


def _drawn(
    samples: Sequence[Sample], classes: Sequence[Category], rng: np.random.Generator
) -> list[int]:
    """Two photos of each class but the background, the rarest class first."""
    shown = np.array([np.isin(np.arange(len(classes)), _present(sample)) for sample in samples])
    chosen = list[int]()
    for label in np.argsort(shown.sum(axis=0), kind="stable"):
        if not classes[label].is_background:
            free = np.setdiff1d(np.flatnonzero(shown[:, label]), chosen)
            chosen += rng.permutation(free)[:MASKS_A_CLASS].tolist()
    return chosen


def _suggested(photos: Described, count: int, rng: np.random.Generator) -> list[int]:
    """As `suggest` chooses without a model, after one photo at random, so that draws differ."""
    samples = list(photos.samples.values())
    vectors = np.array([photo_vector(s.image, photos.descriptions[s.id]) for s in samples])
    copies = Copies([thumbnail_of(sample.image) for sample in samples], SplitSettings().likeness)
    first = int(rng.integers(len(samples)))
    allowed = np.arange(len(samples)) != first
    return [first, *Coverage(vectors, [first], copies).choose(allowed, count - 1)]


def within_budget(
    photos: Described, classes: Sequence[Category], budget: Budget, draw: int, seed: int
) -> Mapping[str, Sample]:
    """The training `photos` as someone with that `budget` would have labelled them."""
    samples, rng = list(photos.samples.values()), generator(seed, "budget", draw)
    masked = _drawn(samples, classes, rng) if budget.masks else []
    if budget.masks == "suggested":
        masked = _suggested(photos, len(masked), rng)
    kept = {samples[index].id: samples[index] for index in masked}
    for sample in samples if budget.others else ():
        if sample.id not in kept:
            own = generator(seed, "budget", draw, sample.id)
            kept[sample.id] = weakened(sample, str(budget.others), not masked, classes, own)
    return dict(sorted(kept.items()))
