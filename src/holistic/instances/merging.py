"""Merging fragments into objects, in rounds, by a learned probability that two belong together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from holistic.boxes import paired_overlap
from holistic.instances.fragments import connected
from holistic.instances.groups import CONFIDENCE, INTERIOR, Contacts, Groups, highest

_THRESHOLDS = (0.95, 0.95, 0.9, 0.9, 0.8, 0.8, 0.7, 0.6, *[0.5] * 6)
"""A round for each. Sure merges come first, so that doubtful ones are judged on larger groups."""
_TOUCHING_ROUNDS = 4
"""After these, groups that do not touch may merge too, as do the parts of a half-hidden object."""
_NEAREST = 4
_LARGEST = 3
_CLASS_DISTANCE = 1e9


@dataclass(frozen=True)
class Pairs:
    """Candidates for a merge: the `smaller` and the `larger` group, and their `features`."""

    smaller: np.ndarray
    larger: np.ndarray
    features: np.ndarray


Judge = Callable[[Pairs, np.ndarray], np.ndarray]
"""The probability of each pair, given also each fragment's group."""


def _distant(groups: Groups) -> Contacts:
    """Each group with the nearest and the largest of its class, as contacts of no length."""
    from scipy.spatial import KDTree

    places = np.column_stack([groups.centre, _CLASS_DISTANCE * groups.label])
    nearest = KDTree(places).query(places, _NEAREST + 1)[1]
    order = np.lexsort((-groups.area, groups.label))
    largest = np.searchsorted(groups.label[order], groups.label)[:, None] + np.arange(_LARGEST)
    others = np.hstack([nearest.clip(max=len(groups) - 1), order.take(largest, mode="clip")])
    own, rank = np.nonzero(groups.label[others] == groups.label[:, None])
    return Contacts(np.column_stack([own, others[own, rank]]), *np.zeros((3, len(own))))


def _cue_features(first: Groups, second: Groups, both: Groups) -> list[np.ndarray]:
    """Cues are the corners of the box that the patches vote for, and then their embedding."""
    votes = [groups.cues[:, :4] for groups in (first, second, both)]
    return [
        paired_overlap(votes[0], votes[1]),
        np.linalg.norm(first.cues[:, 4:] - second.cues[:, 4:], axis=1),
        *map(paired_overlap, (first.corners, second.corners, both.corners), votes, strict=True),
        paired_overlap(both.corners, votes[0]),
        paired_overlap(both.corners, votes[1]),
    ]


def _pairs(groups: Groups, contacts: Contacts) -> Pairs:
    is_larger = np.greater(*groups.area[contacts.pairs].T)[:, None]
    smaller, larger = np.where(is_larger, contacts.pairs[:, ::-1], contacts.pairs).T
    first, second = groups.take(smaller), groups.take(larger)
    both = first.united(second)
    starts, ends = np.split(np.array([first.corners, second.corners]), 2, axis=2)
    gap = np.linalg.norm((starts.max(axis=0) - ends.min(axis=0)).clip(0), axis=1)
    touches = contacts.length > 0
    features = [
        touches,
        np.log1p(contacts.length / np.sqrt(first.area)),
        contacts.interior / np.maximum(contacts.length, 1),
        contacts.saddle,
        touches * (np.minimum(first.peak, second.peak) - contacts.saddle),
        np.log1p(gap / np.sqrt(both.area)),
        np.log1p(np.linalg.norm(first.centre - second.centre, axis=1) / np.sqrt(both.area)),
        both.form,
    ]
    for own in (first, second):
        features += [np.log(own.area), own.peak, own.mean(INTERIOR), own.mean(CONFIDENCE), own.form]
    if groups.cues.shape[1]:
        features += _cue_features(first, second, both)
    return Pairs(smaller, larger, np.column_stack(features).astype(np.float32))


def merge(fragments: Groups, contacts: Contacts, judge: Judge) -> tuple[np.ndarray, np.ndarray]:
    """Each fragment's object, and for each object the highest probability of a merge not made.

    In a round, each group may join one larger group, so a doubtful piece never links two objects.
    """
    groups, group, rival = fragments, np.arange(len(fragments)), np.zeros(len(fragments))
    for number, threshold in enumerate(_THRESHOLDS if len(fragments) else ()):
        reaches = number >= _TOUCHING_ROUNDS
        pairs = _pairs(groups, Contacts.join([contacts, _distant(groups)]) if reaches else contacts)
        probability = judge(pairs, group)
        order = np.lexsort((-probability, pairs.smaller))
        best = order[np.unique(pairs.smaller[order], return_index=True)[1]]
        best = best[probability[best] > threshold]
        new = connected(len(groups), np.column_stack([pairs.smaller[best], pairs.larger[best]]))
        groups, group = groups.merged(new), new[group]
        contacts = Contacts.join([contacts.between(new)])
        ends = new[np.array([pairs.smaller, pairs.larger])]
        refused = np.tile(probability * (ends[0] != ends[1]), 2)
        rival = highest(refused, ends.ravel(), len(groups)).clip(0)
        if not len(best) and threshold == _THRESHOLDS[-1]:
            break
    return group, rival
