"""Which object each pixel of a picture of any size belongs to.

It is kept as numbered parts at the working scale, in compressed blocks, and a table of each part's
object. A window of the full-size picture is computed from the blocks under it.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from holistic.jit import kernel
from holistic.parallel import thread_map
from holistic.probabilities import ProbabilityMap
from holistic.windows import Shape, Window, blocks

_CODEC = "lz4"
_BLOCK = (2048, 2048)


@dataclass(frozen=True)
class Block:
    """A `window` of parts. Their numbers in `content` count from 1, after `before` others."""

    window: Window
    content: bytes
    before: int = 0

    @classmethod
    def of(cls, window: Window, numbers: np.ndarray) -> Block:
        return cls(
            window, pa.compress(np.ascontiguousarray(numbers, np.int32), _CODEC, asbytes=True)
        )

    def numbers(self, window: Window) -> np.ndarray:
        """In a `window` of the picture that lies within its own."""
        height, width = self.window.shape
        flat = np.frombuffer(pa.decompress(self.content, 4 * height * width, _CODEC), np.int32)
        own = flat.reshape(height, width)[window.within(self.window)]
        return np.where(own > 0, own + np.int32(self.before), own)


def parts_in(stored: Sequence[Block], window: Window) -> np.ndarray:
    numbers = np.zeros(window.shape, np.int32)
    for block in stored:
        if shared := block.window.overlap(window):
            numbers[shared.within(window)] = block.numbers(shared)
    return numbers


@kernel
def _enlarged(
    small: np.ndarray, label: np.ndarray, labels: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Of the four objects around each place that have its class, the one with most weight."""
    height, width = small.shape
    numbers = np.zeros(labels.shape, np.int32)
    for y in range(len(rows)):
        above = int(rows[y])
        below = min(above + 1, height - 1)
        v = rows[y] - above
        for x in range(len(columns)):
            left = int(columns[x])
            right = min(left + 1, width - 1)
            u = columns[x] - left
            near = small[above, left], small[above, right], small[below, left], small[below, right]
            weights = (1 - v) * (1 - u), (1 - v) * u, v * (1 - u), v * u
            most = -1.0
            for number in near:
                if number and number != numbers[y, x] and label[number - 1] == labels[y, x]:
                    weight = 0.0
                    for k in range(4):
                        weight += weights[k] * (near[k] == number)
                    if weight > most:
                        most = weight
                        numbers[y, x] = number
    return numbers


@kernel
def _measure(
    numbers: np.ndarray, top: int, left: int, corners: np.ndarray, areas: np.ndarray
) -> None:
    for y in range(numbers.shape[0]):
        for x in range(numbers.shape[1]):
            row = numbers[y, x] - 1
            if row >= 0:
                areas[row] += 1
                corners[row, 0] = min(corners[row, 0], left + x)
                corners[row, 1] = min(corners[row, 1], top + y)
                corners[row, 2] = max(corners[row, 2], left + x + 1)
                corners[row, 3] = max(corners[row, 3], top + y + 1)


class Extents:
    """The `corners` and `areas` of so many objects, gathered a window at a time."""

    def __init__(self, count: int) -> None:
        self.corners = np.tile(np.array([2**31, 2**31, 0, 0]), (count, 1))
        self.areas = np.zeros(count, np.int64)

    def add(self, window: Window, numbers: np.ndarray) -> None:
        _measure(numbers, window.top, window.left, self.corners, self.areas)


@dataclass(frozen=True)
class InstanceMap:
    """Parts in `blocks` of a `working` size, and the `number` of each one's object.

    Objects count from 1, best first, and each has a class position in `label` and a `probability`.
    The first so many are `accepted`, and the others are only candidates.
    """

    working: Shape
    blocks: Sequence[Block]
    number: np.ndarray
    label: np.ndarray
    probability: np.ndarray
    accepted: int

    def numbers_in(self, window: Window, shape: Shape, labels: np.ndarray) -> np.ndarray:
        """In a `window` of the picture at any `shape`, whose class positions are `labels`."""
        under, rows, columns = window.between(self.working, shape)
        small = self.number[parts_in(self.blocks, under)]
        return _enlarged(small, self.label, np.ascontiguousarray(labels), rows, columns)

    def whole(self, labels: np.ndarray) -> tuple[np.ndarray, Extents]:
        """The numbers of all candidates, given the whole picture's `labels`, and their extents."""
        numbers = np.zeros(labels.shape, np.min_scalar_type(len(self.label)))
        extents, shape = Extents(len(self.label)), (labels.shape[0], labels.shape[1])
        for window in blocks(shape, _BLOCK) if len(self.label) else ():
            numbers[window.slices] = own = self.numbers_in(window, shape, labels[window.slices])
            extents.add(window, own)
        return numbers, extents

    def extents(self, pixels: ProbabilityMap) -> Extents:
        """As `whole` gives them, for a picture that is too large to hold."""
        extents, turn = Extents(len(self.label)), threading.Lock()

        def add(window: Window) -> None:
            numbers = self.numbers_in(window, pixels.shape, pixels.best_in(window)[0])
            with turn:
                extents.add(window, numbers)

        thread_map(add, pixels.blocks(pixels.shape))
        return extents

    def only_accepted(self, numbers: np.ndarray) -> np.ndarray:
        """With 0 for the other candidates, in 16 bits if that is enough."""
        kind = np.uint16 if self.accepted <= np.iinfo(np.uint16).max else np.uint32
        return (numbers * (numbers <= self.accepted)).astype(kind, copy=False)
