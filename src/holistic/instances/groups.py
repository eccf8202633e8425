"""Groups of pixels, described by sums and maxima so that merging them needs no pixels."""

from dataclasses import dataclass

import numpy as np

AREA, X, Y, XX, XY, YY, INTERIOR, CONFIDENCE, SUMS = range(9)
"""The columns of `Groups.sums`. Any cues follow them."""
_PIXEL_VARIANCE = 1 / 12


def summed(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    np.add.at(sums := np.zeros((count, *values.shape[1:])), group, values)
    return sums


def highest(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    np.maximum.at(maxima := np.full((count, *values.shape[1:]), -np.inf), group, values)
    return maxima


@dataclass(frozen=True)
class Contacts:
    """`pairs` of groups that touch, the `length` in pairs of pixels, the sum of the `interior`
    along it, and the highest, which is the `saddle` between them.
    """

    pairs: np.ndarray
    length: np.ndarray
    interior: np.ndarray
    saddle: np.ndarray

    @classmethod
    def join(cls, parts: list[Contacts]) -> Contacts:
        """With one row for each pair of different groups, the lower number first."""
        pairs, length, interior, saddle = (
            np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])
        )
        first, second = np.sort(pairs.astype(np.int64), axis=1).T
        apart = first != second
        codes, row = np.unique((first << 32 | second)[apart], return_inverse=True)
        return cls(
            np.column_stack([codes >> 32, codes & 0xFFFFFFFF]),
            np.bincount(row, length[apart], len(codes)),
            np.bincount(row, interior[apart], len(codes)),
            highest(saddle[apart], row, len(codes)),
        )

    def between(self, group: np.ndarray) -> Contacts:
        """With each group's number replaced by its entry in `group`."""
        return Contacts(group[self.pairs], self.length, self.interior, self.saddle)


@dataclass(frozen=True)
class Groups:
    """Each group's class `label`, its `sums` over pixels, and its `maxima`: of -left, -top, right,
    bottom and the interior.
    """

    label: np.ndarray
    sums: np.ndarray
    maxima: np.ndarray

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: np.ndarray) -> Groups:
        return Groups(self.label[rows], self.sums[rows], self.maxima[rows])

    def united(self, others: Groups) -> Groups:
        """Each with the other in its row."""
        return Groups(self.label, self.sums + others.sums, np.maximum(self.maxima, others.maxima))

    def merged(self, group: np.ndarray) -> Groups:
        """`group` gives each one's new position."""
        count = group.max(initial=-1) + 1
        label = np.zeros(count, np.int64)
        label[group] = self.label
        return Groups(label, summed(self.sums, group, count), highest(self.maxima, group, count))

    @property
    def area(self) -> np.ndarray:
        return self.sums[:, AREA]

    def mean(self, column: int) -> np.ndarray:
        return self.sums[:, column] / self.area

    @property
    def cues(self) -> np.ndarray:
        return self.sums[:, SUMS:] / self.area[:, None]

    @property
    def centre(self) -> np.ndarray:
        return self.sums[:, [X, Y]] / self.area[:, None]

    @property
    def corners(self) -> np.ndarray:
        return self.maxima[:, :4] * [-1, -1, 1, 1]

    @property
    def peak(self) -> np.ndarray:
        return self.maxima[:, 4]

    @property
    def form(self) -> np.ndarray:
        """The share of its ellipse of inertia that it fills, and the logs of that one's axes."""
        x, y = self.centre.T
        across = self.mean(XX) - x * x + _PIXEL_VARIANCE
        down = self.mean(YY) - y * y + _PIXEL_VARIANCE
        spread = np.hypot((across - down) / 2, self.mean(XY) - x * y)
        axes = np.sqrt(np.maximum((across + down) / 2 + [spread, -spread], _PIXEL_VARIANCE))
        return np.column_stack([self.area / (4 * np.pi * axes.prod(axis=0)), *np.log(axes)])
