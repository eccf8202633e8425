"""The instance head: it merges fragments into objects, and says how likely each is to be right."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.boxes import overlap, paired_overlap
from holistic.instance_map import InstanceMap
from holistic.instances.fragments import Fragments, connected
from holistic.instances.groups import CONFIDENCE, INTERIOR, Groups, highest
from holistic.instances.matching import Overlaps, match_masks
from holistic.instances.merging import Judge, Pairs, merge
from holistic.instances.truth import UNKNOWN
from holistic.learners.linear import Linear, fit_logistic, moments, sigmoid
from holistic.learners.network import Network, Schedule, fit_network
from holistic.parallel import thread_map
from holistic.seeds import generator

ACCEPTED = 0.35
"""An object adds to panoptic quality if it is likelier than about half that quality."""
_SCHEDULE = Schedule(hidden=32, steps=1500, rate=5e-3, decay=1.0, dropout=0.1)
_POLICY_ROUNDS = 2
_LEAST_DOUBT = 0.01


@dataclass(frozen=True)
class Cues:
    """What a photo's overview says of its objects, in pixels of the picture that is grouped.

    Each patch of the `grid` (rows, columns, values), which covers the box `frame`, has the corners
    of the box that it votes for and then its embedding. The joint model's boxes have `corners`,
    a `label` and a `probability`.
    """

    grid: np.ndarray
    frame: np.ndarray
    corners: np.ndarray
    label: np.ndarray
    probability: np.ndarray

    def at(self, places: np.ndarray) -> np.ndarray:
        """The grid interpolated at rows of x, y."""
        size = np.array(self.grid.shape[1::-1])
        cell = (places - self.frame[:2]) / (self.frame[2:] - self.frame[:2]) * size - 0.5
        low = (cell := cell.clip(0, size - 1)).astype(int)
        (left, top), (right, bottom) = low.T, np.minimum(low + 1, size - 1).T
        across, down = (cell - low).T[:, :, None]
        above = (1 - across) * self.grid[top, left] + across * self.grid[top, right]
        below = (1 - across) * self.grid[bottom, left] + across * self.grid[bottom, right]
        return (1 - down) * above + down * below


def _with_cues(groups: Groups, cues: Cues | None) -> Groups:
    if cues is None:
        return groups
    sums = np.hstack([groups.sums, cues.at(groups.centre) * groups.area[:, None]])
    return replace(groups, sums=sums)


def _object_features(objects: Groups, rival: np.ndarray, cues: Cues | None) -> np.ndarray:
    largest = highest(objects.area, objects.label, objects.label.max(initial=0) + 1)
    features = [
        np.log(objects.area),
        np.log(objects.area / largest[objects.label]),
        np.log(1 - objects.mean(CONFIDENCE) + _LEAST_DOUBT),
        objects.mean(INTERIOR),
        objects.peak,
        objects.form[:, 0],
        rival,
    ]
    if cues:
        fit = overlap(objects.corners, cues.corners) * (objects.label[:, None] == cues.label)
        features += [
            paired_overlap(objects.corners, objects.cues[:, :4]),
            fit.max(axis=1, initial=0),
            (fit * cues.probability).max(axis=1, initial=0),
        ]
    return np.column_stack(features)


def _judge(network: Network) -> Judge:
    return lambda pairs, _: sigmoid(network(pairs.features)[:, 0])


@dataclass(frozen=True)
class Grouper:
    """The `merger` of pairs of groups, and the `scorer` of objects. Both may read `Cues`."""

    merger: Network
    scorer: Linear
    reads_cues: bool

    def __call__(
        self, fragments: Fragments, cues: Cues | None, separate: bool = True
    ) -> InstanceMap:
        """Unless it is to `separate` them, each connected piece of a class is one object."""
        groups = _with_cues(fragments.groups, cues)
        if separate:
            group, rival = merge(groups, fragments.contacts, _judge(self.merger))
        else:
            group = connected(len(groups), fragments.contacts.pairs)
            rival = np.zeros(group.max(initial=-1) + 1)
        objects = groups.merged(group)
        probability = sigmoid(self.scorer(_object_features(objects, rival, cues))[:, 0])
        found = group, objects.label, probability, probability > ACCEPTED
        return fragments.ranked(*found)


@dataclass(frozen=True)
class Lesson:
    """A held-out tile's `fragments` and `cues`, their `overlaps` with its true objects, and those
    objects' `label` and `area`.
    """

    fragments: Fragments
    cues: Cues | None
    overlaps: Overlaps
    label: np.ndarray
    area: np.ndarray


def _examples(lesson: Lesson, network: Network | None) -> list[np.ndarray]:
    """Features, with truth and weight as the last columns, of the pairs that merging meets.

    Without a `network`, the truth leads it. A pair weighs more, the more of an object it moves.
    """
    rows = []

    def judge(pairs: Pairs, group: np.ndarray) -> np.ndarray:
        overlaps = lesson.overlaps.regrouped(group)
        true = overlaps.dominant()
        first, second = true[pairs.smaller], true[pairs.larger]
        same, touches = (first == second) & (first > 0), pairs.features[:, 0] > 0
        # What touches an object but lies outside it is the pixels' mistake, and may go either way.
        counts = (first > 0) & (second > 0) | ~touches & (first != UNKNOWN) & (second > 0)
        moved = np.bincount(overlaps.found, overlaps.pixels)[pairs.smaller]
        whole = np.append(lesson.area, 1)[np.where(first > 0, first, second).clip(0) - 1]
        weight = np.sqrt(np.minimum(moved / whole, 1))
        rows.append(np.column_stack([pairs.features, same, weight])[counts].astype(np.float32))
        if network:
            return _judge(network)(pairs, group)
        return (same | ~counts & touches) * (0.5 + pairs.features[:, 3] / 2)

    merge(_with_cues(lesson.fragments.groups, lesson.cues), lesson.fragments.contacts, judge)
    return rows


def _fit_merger(examples: np.ndarray, seed: int) -> Network:
    same, weight = examples[:, -2:-1], examples[:, -1:]

    def gradient(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (sigmoid(outputs) - same[rows]) * weight[rows]

    return fit_network(examples[:, :-2], 1, gradient, _SCHEDULE, generator(seed, "merger"))


def _fit_scorer(lessons: Sequence[Lesson], merger: Network) -> Linear:
    def judged(lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        groups = _with_cues(lesson.fragments.groups, lesson.cues)
        group, rival = merge(groups, lesson.fragments.contacts, _judge(merger))
        objects, overlaps = groups.merged(group), lesson.overlaps.regrouped(group)
        hit, _ = match_masks(overlaps, objects.label, lesson.label, lesson.area)
        return _object_features(objects, rival, lesson.cues), hit

    features, hit = map(np.concatenate, zip(*thread_map(judged, lessons), strict=True))
    mean, spread = moments(features)
    standardised = (features[hit >= 0] - mean) / spread
    return fit_logistic(standardised, hit[hit >= 0] > 0).after(mean, spread)


def fit_grouper(lessons: Sequence[Lesson], seed: int) -> Grouper | None:
    """It learns from the merges that the truth would make, and then from its own (DAgger).

    None if the lessons show nothing to merge.
    """
    lessons = [lesson for lesson in lessons if len(lesson.fragments.groups)]
    examples, merger = list[np.ndarray](), None
    for _ in range(_POLICY_ROUNDS):
        found = thread_map(functools.partial(_examples, network=merger), lessons)
        examples += [rows for own in found for rows in own if len(rows)]
        if not examples:
            return None
        merger = _fit_merger(np.vstack(examples), seed)
    assert merger
    return Grouper(merger, _fit_scorer(lessons, merger), lessons[0].cues is not None)
