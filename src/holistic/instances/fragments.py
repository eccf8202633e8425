"""A picture's object pixels, cut into fragments that each lie within one object.

A fragment is a hill of the dense head's `interior`: the pixels of one class that climb to one peak.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from holistic.instance_map import Block, InstanceMap, parts_in
from holistic.instances.groups import SUMS, Contacts, Groups
from holistic.jit import kernel
from holistic.parallel import thread_map
from holistic.windows import Shape, Window, blocks

_BLOCK = 1024
CLASS_SPAN = 256
"""A pixel's kind is 0 outside objects, else 1 + its class + this times any further distinction."""

Reader = Callable[[Window], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Gives each pixel's kind, its interior and its confidence, both from 0 to 1."""


@kernel
def _hills(
    kind: np.ndarray, interior: np.ndarray, rows: tuple[int, int], columns: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The hill of each pixel between those `rows` and `columns`, from 1, and each hill's end.

    A hill ends at its peak, or where its pixels climb out. On level ground they go to later ones.
    """
    height, width = kind.shape
    upward = np.full(height * width, -1, np.int32)
    numbers = np.zeros(height * width, np.int32)
    ends = []
    for y in range(rows[0], rows[1]):
        for x in range(columns[0], columns[1]):
            if kind[y, x]:
                top, row, column = -np.inf, y, x
                for v in range(max(y - 1, 0), min(y + 2, height)):
                    for u in range(max(x - 1, 0), min(x + 2, width)):
                        if kind[v, u] == kind[y, x] and interior[v, u] >= top:
                            top, row, column = interior[v, u], v, u
                upward[y * width + x] = row * width + column
                is_inside = rows[0] <= row < rows[1] and columns[0] <= column < columns[1]
                if (row == y and column == x) or not is_inside:
                    ends.append(row * width + column)
                    numbers[y * width + x] = len(ends)
    for start in range(height * width):
        if upward[start] >= 0:
            end = start
            while not numbers[end]:
                end = upward[end]
            pixel = start
            while not numbers[pixel]:
                numbers[pixel] = numbers[end]
                pixel = upward[pixel]
    return numbers.reshape(height, width), np.array(ends, np.int64)


@kernel
def _statistics(
    numbers: np.ndarray,
    count: int,
    interior: np.ndarray,
    confidence: np.ndarray,
    top: int,
    left: int,
) -> tuple[np.ndarray, np.ndarray]:
    sums, maxima = np.zeros((count, SUMS)), np.full((count, 5), -np.inf)
    for v in range(numbers.shape[0]):
        for u in range(numbers.shape[1]):
            row = numbers[v, u] - 1
            if row >= 0:
                x, y, depth = left + u + 0.5, top + v + 0.5, np.float64(interior[v, u])
                terms = 1.0, x, y, x * x, x * y, y * y, depth, np.float64(confidence[v, u])
                for column, term in enumerate(terms):
                    sums[row, column] += term
                for column, term in enumerate((0.5 - x, 0.5 - y, x + 0.5, y + 0.5, depth)):
                    maxima[row, column] = max(maxima[row, column], term)
    return sums, maxima


def _steps(width: int) -> tuple[int, ...]:
    """To the four neighbours that come after a pixel, in rows that end with a spare one."""
    return 1, width, width + 1, width + 2


def _contacts(numbers: np.ndarray, interior: np.ndarray) -> Contacts:
    """Between fragments, numbered from 0, that have a side or a corner in common."""
    flat, depth = (np.pad(own, ((0, 0), (0, 1))).ravel() for own in (numbers, interior))
    parts = []
    for step in _steps(numbers.shape[1]):
        first = np.flatnonzero(flat[:-step] != flat[step:])
        first = first[(flat[first] > 0) & (flat[first + step] > 0)]
        level = (depth[first] + depth[first + step]) / 2
        pairs = np.column_stack([flat[first], flat[first + step]]) - 1
        parts.append(Contacts(pairs, np.ones(len(first)), level, level))
    return Contacts.join(parts)


@dataclass(frozen=True)
class _Part:
    """One block's hills, with the place where each one `ends`.

    `rim` has the place, hill and interior of each object pixel at the block's edge. A place is
    `y * (width + 1) + x` in the picture.
    """

    block: Block
    kind: np.ndarray
    ends: np.ndarray
    statistics: tuple[np.ndarray, np.ndarray]
    contacts: Contacts
    rim: tuple[np.ndarray, np.ndarray, np.ndarray]

    @classmethod
    def of(cls, window: Window, shape: Shape, read: Reader) -> _Part:
        kind, interior, confidence = read(outer := window.grown(1, shape))
        inner = window.within(outer)
        numbers, ends = _hills(kind, interior, *((part.start, part.stop) for part in inner))
        numbers, interior = numbers[inner].copy(), interior[inner].copy()
        corner = window.top, window.left
        statistics = _statistics(numbers, len(ends), interior, confidence[inner].copy(), *corner)
        on_rim = numbers > 0
        on_rim[1:-1, 1:-1] = False

        def places(flat: np.ndarray, of: Window) -> np.ndarray:
            return (flat // of.shape[1] + of.top) * (shape[1] + 1) + flat % of.shape[1] + of.left

        return cls(
            Block.of(window, numbers),
            kind.ravel()[ends],
            places(ends, outer),
            statistics,
            _contacts(numbers, interior),
            (places(np.flatnonzero(on_rim), window), numbers[on_rim] - 1, interior[on_rim]),
        )


def _across_seams(parts: Sequence[_Part], width: int) -> tuple[np.ndarray, list[Contacts]]:
    """The pairs of hills of which one leads into the other, and the contacts between blocks."""
    block = np.repeat(np.arange(len(parts)), [len(part.rim[0]) for part in parts])
    place, hill, interior = map(np.concatenate, zip(*(part.rim for part in parts), strict=True))
    hill = hill + np.array([part.block.before for part in parts])[block]
    order = np.argsort(place)

    def on_rims(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.flatnonzero(np.isin(places, place))
        return rows, order[np.searchsorted(place, places[rows], sorter=order)]

    leaving, entered = on_rims(np.concatenate([part.ends for part in parts]))
    seams = []
    for step in _steps(width):
        pairs = np.column_stack(on_rims(place + step))
        pairs = pairs[np.not_equal(*block[pairs].T)]
        level = interior[pairs].mean(axis=1)
        seams.append(Contacts(hill[pairs], np.ones(len(pairs)), level, level))
    return np.column_stack([leaving, hill[entered]]), seams


@dataclass(frozen=True)
class Fragments:
    """Those of a picture of some `shape`: each one's `kind`, their statistics as `groups`, and the
    `contacts` between those of one class. `blocks` number their parts, and `of_part` joins those.
    """

    shape: Shape
    blocks: list[Block]
    of_part: np.ndarray
    kind: np.ndarray
    groups: Groups
    contacts: Contacts

    def picture(self) -> np.ndarray:
        """Each pixel's fragment, from 1."""
        return np.append(0, self.of_part + 1)[parts_in(self.blocks, Window.whole(self.shape))]

    def ranked(
        self, group: np.ndarray, label: np.ndarray, probability: np.ndarray, is_accepted: np.ndarray
    ) -> InstanceMap:
        """From each fragment's `group`, and what is known of each group."""
        order = np.lexsort((-probability, ~is_accepted))
        number = np.append(0, 1 + np.argsort(order)[group[self.of_part]]).astype(np.int32)
        found = label[order], probability[order], int(is_accepted.sum())
        return InstanceMap(self.shape, self.blocks, number, *found)


def cut(shape: Shape, read: Reader) -> Fragments:
    """It reads a block at a time, which bounds its memory and changes no fragment."""
    parts = thread_map(lambda own: _Part.of(own, shape, read), blocks(shape, (_BLOCK, _BLOCK)))
    starts = np.cumsum([0, *(len(part.kind) for part in parts[:-1])]).tolist()
    parts = [
        replace(p, block=replace(p.block, before=k)) for p, k in zip(parts, starts, strict=True)
    ]
    links, seams = _across_seams(parts, shape[1])
    kinds = np.concatenate([part.kind for part in parts])
    sums, maxima = (np.vstack([part.statistics[k] for part in parts]) for k in (0, 1))
    of_part = connected(len(kinds), links)
    joined = Groups(kinds, sums, maxima).merged(of_part)
    groups = replace(joined, label=(joined.label - 1) % CLASS_SPAN)
    inner = [replace(p.contacts, pairs=p.contacts.pairs + p.block.before) for p in parts]
    every = Contacts.join([contacts.between(of_part) for contacts in inner + seams])
    alike = np.equal(*groups.label[every.pairs].T)
    contacts = Contacts(*(column[alike] for column in vars(every).values()))
    return Fragments(shape, [p.block for p in parts], of_part, joined.label, groups, contacts)


def connected(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of so many items, a number from 0 that it shares with those that `pairs` link."""
    return np.unique(_roots(count, np.ascontiguousarray(pairs)), return_inverse=True)[1]


@kernel
def _roots(count: int, pairs: np.ndarray) -> np.ndarray:
    parent = np.arange(count)
    for row in range(len(pairs)):
        first, second = pairs[row]
        while parent[first] != parent[second]:  # Rem's union, which also shortens both paths.
            if parent[first] < parent[second]:
                first, second = second, first
            above = parent[first]
            parent[first] = parent[second]
            first = above
    for item in range(count):
        parent[item] = parent[parent[item]]
    return parent
