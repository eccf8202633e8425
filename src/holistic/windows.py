"""Rectangles of whole pixels, and the ways a picture is cut into them."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

Shape = tuple[int, int]
"""A height and a width."""
OVERLAP = 56
"""Tiles share so many pixels. Near its edge a tile lacks context, so it fades over all of them."""


@dataclass(frozen=True)
class Window:
    """The rows from `top` up to `bottom`, and the columns from `left` up to `right`."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Window:
        return cls(0, 0, shape[0], shape[1])

    @property
    def shape(self) -> Shape:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Its place in an array that holds the `outer` window."""
        return self.moved(-outer.top, -outer.left).slices

    def moved(self, down: int, across: int) -> Window:
        return Window(self.top + down, self.left + across, self.bottom + down, self.right + across)

    def grown(self, margin: int, shape: Shape) -> Window:
        """With a `margin` on every side, as far as a picture of that `shape` reaches."""
        bottom, right = min(self.bottom + margin, shape[0]), min(self.right + margin, shape[1])
        return Window(max(self.top - margin, 0), max(self.left - margin, 0), bottom, right)

    def overlap(self, other: Window) -> Window | None:
        top, left = max(self.top, other.top), max(self.left, other.left)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        return Window(top, left, bottom, right) if top < bottom and left < right else None

    def rescaled(self, old: Shape, new: Shape) -> Window:
        """The same part of a picture at another size, to the nearest pixel and never empty."""
        top = min(round(self.top * new[0] / old[0]), new[0] - 1)
        left = min(round(self.left * new[1] / old[1]), new[1] - 1)
        bottom, right = round(self.bottom * new[0] / old[0]), round(self.right * new[1] / old[1])
        return Window(top, left, max(bottom, top + 1), max(right, left + 1))

    def under(self, old: tuple[int, ...], new: Shape) -> tuple[np.ndarray, np.ndarray]:
        """Where its pixels' centres lie in a picture of shape `old`, if its own is `new`."""
        rows = (2 * np.arange(self.top, self.bottom) + 1) * old[0] // (2 * new[0])
        columns = (2 * np.arange(self.left, self.right) + 1) * old[1] // (2 * new[1])
        return rows, columns

    def between(self, old: Shape, new: Shape) -> tuple[Window, np.ndarray, np.ndarray]:
        """To interpolate it, in a picture of shape `new`, from one of shape `old`: the window that
        it needs there, and where its rows and columns lie in that.
        """
        rows, columns = (
            ((np.arange(part.start, part.stop) + 0.5) * before / after - 0.5).clip(0, before - 1)
            for part, before, after in zip(self.slices, old, new, strict=True)
        )
        top, left = int(rows[0]), int(columns[0])
        bottom, right = int(np.ceil(rows[-1])) + 1, int(np.ceil(columns[-1])) + 1
        return Window(top, left, bottom, right), rows - top, columns - left

    def labels_from(self, labels: np.ndarray, shape: Shape) -> np.ndarray:
        """This window of the `labels` at another `shape`, without resizing the rest."""
        rows, columns = self.under(labels.shape, shape)
        return labels[rows][:, columns]


def blocks(shape: Shape, block: Shape) -> list[Window]:
    """Windows of one size, row by row. Those at the picture's far edges are smaller."""
    starts = itertools.product(range(0, shape[0], block[0]), range(0, shape[1], block[1]))
    return [
        Window(top, left, min(top + block[0], shape[0]), min(left + block[1], shape[1]))
        for top, left in starts
    ]


def tiles(shape: Shape, longest: int) -> list[Window]:
    """The fewest windows of equal size that cover a picture and share `OVERLAP` pixels."""

    def spans(length: int) -> list[tuple[int, int]]:
        count = max(1, math.ceil((length - OVERLAP) / (longest - OVERLAP)))
        side = math.ceil((length - OVERLAP) / count) + OVERLAP
        starts = np.linspace(0, length - side, count).round().astype(int).tolist()
        return [(start, start + side) for start in starts]

    pairs = itertools.product(spans(shape[0]), spans(shape[1]))
    return [Window(top, left, bottom, right) for (top, bottom), (left, right) in pairs]
