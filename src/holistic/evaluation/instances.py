"""Panoptic quality, mask AP and the error of counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from holistic.evaluation.precision import sampled_precision
from holistic.evaluation.tables import ratio
from holistic.instances.matching import Overlaps, match_masks, true_areas
from holistic.instances.truth import Instances


@dataclass(frozen=True)
class MaskOutcome:
    """Each candidate's `label`, `score`, `hit` (-1 if it lies on void) and the `overlap` of a hit.

    The first so many are `accepted`. `objects` holds the label of each true object.
    """

    label: np.ndarray
    score: np.ndarray
    hit: np.ndarray
    overlap: np.ndarray
    accepted: int
    objects: np.ndarray


def mask_outcome(
    numbers: np.ndarray, label: np.ndarray, score: np.ndarray, accepted: int, truth: Instances
) -> MaskOutcome:
    """Of the objects that `numbers`, at the truth's size, counts from 1."""
    overlaps = Overlaps.of(numbers, truth.numbers)
    hit, overlap = match_masks(overlaps, label, truth.label, true_areas(truth))
    return MaskOutcome(label, score.astype(float), hit, overlap, accepted, truth.label)


def _totals(outcome: MaskOutcome, labels: Sequence[int]) -> np.ndarray:
    """For each class: the summed overlap of hits, and the numbers of found and true objects."""
    counted = (outcome.hit >= 0) & (np.arange(len(outcome.hit)) < outcome.accepted)
    is_class = outcome.label[counted, None] == labels
    true = (outcome.objects[:, None] == labels).sum(axis=0)
    return np.array([outcome.overlap[counted] @ is_class, is_class.sum(axis=0), true])


def mask_metrics(
    outcomes: Sequence[MaskOutcome], labels: Sequence[int], weights: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Each metric in percent, as (weightings, `labels`). A class without objects has none.

    Panoptic quality is `sum of the hits' IoU / (hits + false ones / 2 + missed ones / 2)`. The
    error of counts is the sum over photos of `|found - true|`, over the sum of true counts.
    """
    overlap, found, true = np.stack([_totals(outcome, labels) for outcome in outcomes], axis=1)
    objects = weights @ true
    yield "pq", 100 * ratio(2 * weights @ overlap, (weights @ found + objects) * (objects > 0))
    image = np.repeat(np.arange(len(outcomes)), [len(outcome.label) for outcome in outcomes])
    label, score, hit = (
        np.concatenate([getattr(outcome, name) for outcome in outcomes])
        for name in ("label", "score", "hit")
    )
    order = np.argsort(-score, kind="stable")
    rankings = (order[(label[order] == k) & (hit[order] >= 0)] for k in labels)
    precision = [
        sampled_precision(hit[rows] > 0, image[rows], weights, count)
        for rows, count in zip(rankings, objects.T, strict=True)
    ]
    yield "mask_ap", 100 * np.column_stack(precision)
    yield "count_error", 100 * ratio(weights @ np.abs(found - true), objects)
