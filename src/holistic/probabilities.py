"""Class probabilities at every pixel of a picture of any size.

They are kept as overlapping tiles of bytes at the working scale. A window of the full-size
picture is computed from the tiles under it, which fade into each other.
"""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from holistic.jit import kernel, vector_kernel
from holistic.parallel import thread_map
from holistic.windows import OVERLAP, Shape, Window, blocks

_STEP = 0.05
_LAST = 200
_RATIO = np.exp(-_STEP * np.arange(256, dtype=np.float32))
"""A code k says that a class is exp(-0.05 k) times as likely as the best. Codes end at 200."""
_TIE = 1e-6
_BLOCK = 1024
_MOST_BLOCK_VALUES = 2**24
_BYTES_IN_MEMORY = 64_000_000
_CODEC = "zstd"


@dataclass(frozen=True)
class _Tile:
    """The `classes` that have a chance in a `window`, and their codes or where those are filed."""

    window: Window
    classes: np.ndarray
    content: np.ndarray | tuple[int, int]


@vector_kernel
def _encode(logits: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """Codes for `logits` (classes, pixels) times a `factor`, and each class's lowest.

    Rounding up leaves the best class the only one with a code of 0.
    """
    classes, pixels = logits.shape
    top = logits[0].copy()
    for k in range(1, classes):
        for pixel in range(pixels):
            top[pixel] = logits[k, pixel] if logits[k, pixel] > top[pixel] else top[pixel]
    codes = np.empty((classes, pixels), np.uint8)
    lowest = np.empty(classes, np.int32)
    steps = np.float32(factor / _STEP)
    for k in range(classes):
        least = np.int32(_LAST)
        for pixel in range(pixels):
            gap = np.ceil((top[pixel] - logits[k, pixel]) * steps)
            code = np.int32(gap if gap < _LAST else np.float32(_LAST))
            codes[k, pixel] = code
            least = min(least, code)
        lowest[k] = least
    return codes, lowest


@kernel
def _enlarged_best(
    planes: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best plane and its value, interpolated at each of the `rows` and `columns`.

    Where four neighbours agree on the best plane, no other can win between them.
    """
    count, height, width = planes.shape
    best = np.zeros((height, width), np.uint8)
    top = planes[0].copy()
    for k in range(1, count):
        for y in range(height):
            for x in range(width):
                wins = planes[k, y, x] > top[y, x]
                best[y, x] = k if wins else best[y, x]
                top[y, x] = planes[k, y, x] if wins else top[y, x]
    chosen = np.empty((len(rows), len(columns)), np.uint8)
    values = np.empty((len(rows), len(columns)), np.float32)
    for y in range(len(rows)):
        above = int(rows[y])
        below = min(above + 1, height - 1)
        v = rows[y] - above
        for x in range(len(columns)):
            left = int(columns[x])
            right = min(left + 1, width - 1)
            u = columns[x] - left
            own = best[above, left]
            near = (own, best[above, right], best[below, left], best[below, right])
            agree = own == near[1] == near[2] == near[3]
            most = -1.0
            for turn in range(1 if agree else 4 + count):  # A tie goes to the first neighbour's.
                k = int(near[turn]) if turn < 4 else turn - 4
                value = (1 - v) * ((1 - u) * planes[k, above, left] + u * planes[k, above, right])
                value += v * ((1 - u) * planes[k, below, left] + u * planes[k, below, right])
                if value > most + _TIE:
                    most = value
                    chosen[y, x] = k
            values[y, x] = most
    return chosen, values


@vector_kernel
def _add_faded(
    codes: np.ndarray,
    positions: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    top: int,
    left: int,
    to_top: int,
    to_left: int,
    planes: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add a tile's probabilities, from `top` and `left` on, times a weight `down * across`."""
    width = len(across)
    ratios = np.empty((len(codes), width), np.float32)
    for y in range(len(down)):
        total = np.zeros(width, np.float32)
        for k in range(len(codes)):
            line = codes[k, top + y, left : left + width]
            for x in range(width):
                ratios[k, x] = _RATIO[line[x]]
                total[x] += ratios[k, x]
        summed = weights[to_top + y, to_left : to_left + width]
        for x in range(width):
            summed[x] += down[y] * across[x]
            total[x] = down[y] * across[x] / total[x]
        for k in range(len(codes)):
            out = planes[positions[k], to_top + y, to_left : to_left + width]
            for x in range(width):
                out[x] += ratios[k, x] * total[x]


def _fade(start: int, stop: int, length: int) -> np.ndarray:
    """A tile's weight along one axis. At the picture's own edge it stays whole."""
    inside = np.arange(stop - start, dtype=np.float32) + 0.5
    before = inside if start else np.inf
    after = inside[::-1] if stop < length else np.inf
    ramp = np.minimum(np.minimum(before, after), np.full_like(inside, OVERLAP)) / OVERLAP
    return ramp * ramp


class ProbabilityMap:
    """The probabilities of so many `classes` in a picture of `shape`, from a `working` size.

    Threads may add tiles at once, and then read at once. Those beyond 64 MB go to a temporary file.
    """

    def __init__(self, classes: int, working: Shape, shape: Shape) -> None:
        self.is_calibrated = True
        self.classes = classes
        self.working = working
        self.shape = shape
        self._tiles: list[_Tile] = []
        self._corners = np.zeros((0, 4), np.int64)
        self._bytes = 0
        self._lock = threading.Lock()

    @classmethod
    def certain(cls, labels: np.ndarray, classes: int, shape: Shape) -> ProbabilityMap:
        """From `labels` at the working size, for a model that gives no probabilities."""
        found = cls(classes, (labels.shape[0], labels.shape[1]), shape)
        found.is_calibrated = False
        present = np.flatnonzero(np.bincount(labels.ravel())).astype(np.uint8)
        codes = (labels != present[:, None, None]) * np.uint8(_LAST)
        found._keep(Window.whole(labels.shape), present, codes)
        return found

    def __getstate__(self) -> dict[str, object]:
        tiles = [_Tile(tile.window, tile.classes, self._codes(tile)) for tile in self._tiles]
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_file")} | {
            "_tiles": tiles
        }

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def add(self, window: Window, logits: np.ndarray, factor: float = 1.0) -> None:
        """A tile's `logits` (classes, height, width) at the working size, times a `factor`."""
        flat = np.ascontiguousarray(logits, np.float32).reshape(len(logits), -1)
        codes, lowest = _encode(flat, factor)
        classes = np.flatnonzero(lowest < _LAST)
        self._keep(window, classes, codes[classes].reshape(-1, *window.shape))

    def _keep(self, window: Window, classes: np.ndarray, codes: np.ndarray) -> None:
        with self._lock:
            self._bytes += codes.nbytes
            fits = self._bytes <= _BYTES_IN_MEMORY
        tile = _Tile(window, classes, codes if fits else self._filed(codes))
        with self._lock:
            self._tiles.append(tile)
            corners = window.top, window.left, window.bottom, window.right
            self._corners = np.vstack([self._corners, corners])

    def _filed(self, codes: np.ndarray) -> tuple[int, int]:
        content = pa.compress(codes, _CODEC, asbytes=True)
        with self._lock:
            if not hasattr(self, "_file"):
                self._file = tempfile.TemporaryFile()  # noqa: SIM115  # It is closed with the map.
                weakref.finalize(self, self._file.close)
            return self._file.seek(0, 2), self._file.write(content)

    def _codes(self, tile: _Tile) -> np.ndarray:
        if isinstance(tile.content, np.ndarray):
            return tile.content
        with self._lock:
            self._file.seek(tile.content[0])
            content = self._file.read(tile.content[1])
        shape = len(tile.classes), *tile.window.shape
        return np.frombuffer(pa.decompress(content, math.prod(shape), _CODEC), np.uint8).reshape(
            shape
        )

    def _blended(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The classes with a chance in a window at the working size, and their probabilities."""
        top, left, bottom, right = self._corners.T
        near = (top < window.bottom) & (bottom > window.top)
        near &= (left < window.right) & (right > window.left)
        # In a fixed order, whichever thread finished first.
        order = np.flatnonzero(near)[np.lexsort((left[near], top[near]))]
        tiles = [self._tiles[index] for index in order]
        classes = np.unique(np.concatenate([tile.classes for tile in tiles]))
        planes = np.zeros((len(classes), *window.shape), np.float32)
        weights = np.zeros(window.shape, np.float32)
        for tile in tiles:
            own, shared = tile.window, tile.window.overlap(window)
            assert shared
            rows, columns = shared.within(own)
            down = _fade(own.top, own.bottom, self.working[0])[rows]
            across = _fade(own.left, own.right, self.working[1])[columns]
            where = [part.start for part in (rows, columns, *shared.within(window))]
            positions = np.searchsorted(classes, tile.classes)
            _add_faded(self._codes(tile), positions, down, across, *where, planes, weights)
        planes /= weights
        return classes, planes

    def _under(
        self, window: Window, shape: Shape
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """As `_blended`, for a window at any `shape`, and where its rows and columns lie there."""
        under, rows, columns = window.between(self.working, shape)
        return *self._blended(under), rows, columns

    def plane(self, label: int, window: Window) -> np.ndarray:
        """One class's probability in a window at the working size."""
        classes, planes = self._blended(window)
        return planes[classes == label].sum(axis=0)

    def blocks(self, shape: Shape) -> list[Window]:
        """Windows of bounded size, both at that `shape` and at the working one."""
        side = min(_BLOCK, (_MOST_BLOCK_VALUES / self.classes) ** 0.5)
        down, across = (
            int(np.clip(side * new / old, 1, 4 * _BLOCK))
            for old, new in zip(self.working, shape, strict=True)
        )
        return blocks(shape, (down, across))

    def best_in(self, window: Window, shape: Shape | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's likeliest class position, and its probability from 0 to 255, as bytes."""
        classes, planes, rows, columns = self._under(window, shape or self.shape)
        chosen, values = _enlarged_best(planes, rows, columns)
        return classes.astype(np.uint8).take(chosen), (255 * values + 0.5).astype(np.uint8)

    def best(self, shape: Shape | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As `best_in`, for the whole picture at its own or another `shape`."""
        shape = shape or self.shape
        labels, confidence = np.empty(shape, np.uint8), np.empty(shape, np.uint8)

        def fill(block: Window) -> None:
            labels[block.slices], confidence[block.slices] = self.best_in(block, shape)

        thread_map(fill, self.blocks(shape))
        return labels, confidence

    def _planes(self, window: Window) -> Iterator[tuple[int, np.ndarray]]:
        classes, planes, rows, columns = self._under(window, self.shape)
        for label, plane in zip(classes, planes, strict=True):
            for axis, places in enumerate((rows[:, None], columns[None])):
                low = places.astype(int)
                first, second = (plane.take((low + k).ravel(), axis, mode="clip") for k in (0, 1))
                plane = first + (second - first) * (places - low).astype(np.float32)
            yield label, plane

    def array(self) -> np.ndarray:
        """All of it, as (height, width, classes) floats."""
        out = np.zeros((*self.shape, self.classes), np.float32)
        for block in self.blocks(self.shape):
            for label, plane in self._planes(block):
                out[block.slices][..., label] = plane
        return out


def enlarge(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each new pixel takes the label with most bilinear weight among its four neighbours."""
    if labels.shape == shape[:2]:
        return labels
    return ProbabilityMap.certain(labels, int(labels.max()) + 1, (shape[0], shape[1])).best()[0]
