"""Matching found objects to true ones, as panoptic quality does (Kirillov et al., 2019)."""

from dataclasses import dataclass

import numpy as np

from holistic.boxes import MATCH_OVERLAP
from holistic.instances.truth import UNKNOWN, Instances


@dataclass(frozen=True)
class Overlaps:
    """The `pixels` that each `found` group, from 0, shares with each `true` number."""

    found: np.ndarray
    true: np.ndarray
    pixels: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, truth: np.ndarray) -> Overlaps:
        """From two pictures of numbers. In the first, 0 is no group."""
        inside = numbers > 0
        return cls(numbers[inside] - 1, truth[inside], np.ones(inside.sum())).regrouped()

    def regrouped(self, group: np.ndarray | None = None) -> Overlaps:
        """With one row for each pair, after any `group` has renumbered the found ones."""
        found = (self.found if group is None else group[self.found]).astype(np.int64)
        codes, row = np.unique(found << 32 | (self.true - UNKNOWN), return_inverse=True)
        return Overlaps(codes >> 32, (codes & 0xFFFFFFFF) + UNKNOWN, np.bincount(row, self.pixels))

    def dominant(self) -> np.ndarray:
        """The true number under most of each group."""
        order = np.lexsort((-self.pixels, self.found))
        return self.true[order[np.unique(self.found[order], return_index=True)[1]]]


def true_areas(truth: Instances) -> np.ndarray:
    return np.bincount(truth.numbers[truth.numbers > 0] - 1, minlength=len(truth.label))


def match_masks(
    overlaps: Overlaps, label: np.ndarray, true_label: np.ndarray, true_area: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each found object: 1 for a hit, 0 for a false one and -1 if it is excused; and its IoU.

    A hit overlaps a true object of its class by over a half, void pixels aside. Any other is
    excused if most of it is void. Objects of one picture share no pixel, so matches are unique.
    """
    is_void = overlaps.true == UNKNOWN
    known, void = (
        np.bincount(overlaps.found, overlaps.pixels * part, len(label))
        for part in (~is_void, is_void)
    )
    on = overlaps.true > 0
    found, true, shared = overlaps.found[on], overlaps.true[on] - 1, overlaps.pixels[on]
    fit = shared / (known[found] + true_area[true] - shared) * (label[found] == true_label[true])
    matched = np.bincount(found, fit * (fit > MATCH_OVERLAP), len(label)).astype(float)
    return np.select([matched > 0, void > known], [1, -1]).astype(np.int8), matched
