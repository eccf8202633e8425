"""TextonBoost (Shotton et al.): boosted texture-layout features, for every cell of an image.

A texture-layout feature is the share of one word inside a rectangle placed relative to the cell.
As in Ladicky et al., the words come from several descriptors, not from textons alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.features.scores import PixelScores
from holistic.features.vocabulary import WordMaps
from holistic.jit import kernel, vector_kernel
from holistic.sample import Sample
from holistic.seeds import generator
from holistic.unaries.boosting import LEVELS, boost
from holistic.unaries.sampling import draw_cells

REACH = 24
"""How far, in cells, a rectangle can lie from its cell."""
_SHARES = np.array([0.0, 0.006, 0.015, 0.035, 0.07, 0.14, 0.3])
"""The shares of a rectangle at which a word's count goes up a level."""
assert len(_SHARES) == LEVELS - 1
_LAYOUTS_A_ROUND = 4
_BALANCE = 0.6
"""The exponent of `class_weights` with which cells are drawn."""
_LEARNING_RATE = 0.3
_LARGEST_RADIUS = 0.7 * REACH
_LOG_ASPECT_SPREAD = 0.3
_OFFSET_SPREAD = 0.9
"""Of a rectangle's centre, in units of its radius."""
_STUMPS_AT_ONCE = 64


@dataclass(frozen=True)
class TextonBoost:
    """Stumps on `layouts`: rows of (word, top, left, bottom, right), counted against `limits`.

    A class's score is its `bias` plus the `votes` of the stumps that fire.
    """

    layouts: np.ndarray
    limits: np.ndarray
    votes: np.ndarray
    bias: np.ndarray


@kernel
def _integral(words: np.ndarray, word: int, table: np.ndarray) -> None:
    """The integral image of one word, with a border of `REACH` cells that mirrors the image.

    `words` is the one layer that holds the word, already padded. Counts wrap at 16 bits, which
    cancels in the difference for any rectangle.
    """
    height, width = words.shape
    for y in range(height):
        total = np.uint16(0)
        for x in range(width):
            total += np.uint16(words[y, x] == word)
            table[y + 1, x + 1] = table[y, x + 1] + total


@kernel
def _layer_of_words(words: np.ndarray, count: int) -> np.ndarray:
    """The layer in which each word occurs, or -1 if the image lacks it."""
    layer = np.full(count, -1)
    for index in range(len(words)):
        for word in words[index].ravel():
            layer[word] = index
    return layer


@kernel
def _load_word(
    words: np.ndarray, layer: np.ndarray, layouts: np.ndarray, index: int, table: np.ndarray
) -> bool:
    """Whether the image has a layout's word. If so, `table` then holds its integral image."""
    word = layouts[index, 0]
    if layer[word] >= 0 and (index == 0 or word != layouts[index - 1, 0]):
        _integral(words[layer[word]], word, table)
    return layer[word] >= 0


@kernel
def _levels_at(
    words: np.ndarray, count: int, layouts: np.ndarray, limits: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """The quantised features (layouts, cells). Layouts are sorted by word."""
    _, height, width = words.shape
    layer = _layer_of_words(words, count)
    table = np.zeros((height + 1, width + 1), np.uint16)
    flat = table.ravel()
    stride = width + 1
    inner = width - 2 * REACH
    origin = (cells // inner + REACH) * stride + cells % inner + REACH
    out = np.zeros((len(layouts), len(cells)), np.uint8)
    for index in range(len(layouts)):
        if not _load_word(words, layer, layouts, index, table):
            continue
        _, top, left, bottom, right = layouts[index]
        for cell in range(len(cells)):
            upper, lower = origin[cell] + top * stride, origin[cell] + bottom * stride
            inside = np.uint16(
                flat[lower + right] - flat[lower + left] - flat[upper + right] + flat[upper + left]
            )
            level = 0
            for k in range(LEVELS - 1):
                level += inside > limits[index, k]
            out[index, cell] = level
    return out


@vector_kernel
def _fire(words: np.ndarray, count: int, layouts: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Whether each stump fires at each cell: (stumps, rows, columns). Sorted by word."""
    _, height, width = words.shape
    rows, columns = height - 2 * REACH, width - 2 * REACH
    layer = _layer_of_words(words, count)
    table = np.zeros((height + 1, width + 1), np.uint16)
    out = np.zeros((len(layouts), rows, columns), np.uint8)
    for index in range(len(layouts)):
        if not _load_word(words, layer, layouts, index, table):
            continue
        _, top, left, bottom, right = layouts[index]
        limit = limits[index]
        for y in range(rows):
            upper, lower = table[y + REACH + top], table[y + REACH + bottom]
            a, b = lower[REACH + right :], lower[REACH + left :]
            c, d = upper[REACH + right :], upper[REACH + left :]
            target = out[index, y]
            for x in range(columns):
                target[x] = np.uint16(a[x] - b[x] - c[x] + d[x]) > limit
    return out


def _padded(maps: WordMaps) -> np.ndarray:
    return np.pad(maps.words, ((0, 0), (REACH, REACH), (REACH, REACH)), mode="symmetric")


def _random_layouts(count: int, words: int, rng: np.random.Generator) -> np.ndarray:
    """Rectangles of all sizes; half are centred on the cell, the rest look beside it."""
    radius = np.exp(
        rng.uniform(0, np.log(_LARGEST_RADIUS), (count, 1))
        + rng.normal(0, _LOG_ASPECT_SPREAD, (count, 2))
    )
    centre = rng.normal(0, _OFFSET_SPREAD, (count, 2)) * radius * rng.integers(2, size=(count, 1))
    low = np.clip(np.rint(centre - radius), -REACH, REACH - 1)
    high = np.clip(np.rint(centre + radius) + 1, low + 1, REACH)
    return np.column_stack([np.sort(rng.integers(words, size=count)), low, high]).astype(np.int64)


def fit_textonboost(
    samples: Sequence[Sample],
    maps: Sequence[WordMaps],
    classes: int,
    *,
    rounds: int,
    cells: int,
    seed: int,
) -> TextonBoost:
    """Boost `rounds` stumps on about `cells` labelled cells of the samples' word `maps`."""
    rng = generator(seed, "textonboost")
    layouts = _random_layouts(_LAYOUTS_A_ROUND * rounds, maps[0].count, rng)
    areas = np.prod(layouts[:, 3:] - layouts[:, 1:3], axis=1)
    limits = (areas[:, None] * _SHARES).astype(np.uint16)
    drawn = draw_cells(samples, classes, cells, _BALANCE, seed)
    features = np.hstack(
        [
            _levels_at(_padded(image), image.count, layouts, limits, where)
            for image, (where, _) in zip(maps, drawn, strict=True)
        ]
    )
    label = np.concatenate([labels for _, labels in drawn])
    order = rng.permutation(len(label))
    for row in features:
        row[:] = row[order]
    stumps = boost(features, label[order], classes, rounds, _LEARNING_RATE, rng)
    by_word = np.argsort(stumps.feature, kind="stable")
    feature = stumps.feature[by_word]
    limit = limits[feature, stumps.level[by_word]]
    return TextonBoost(layouts[feature], limit, stumps.votes[by_word], stumps.bias)


def textonboost_scores(maps: WordMaps, model: TextonBoost) -> PixelScores:
    """The boosted class scores at every cell of one image's word maps."""
    fired = _fire(_padded(maps), maps.count, model.layouts, model.limits)
    scores = np.tile(model.bias[:, None], fired[0].size)
    for start in range(0, len(fired), _STUMPS_AT_ONCE):
        stumps = slice(start, start + _STUMPS_AT_ONCE)
        block = fired[stumps].reshape(-1, fired[0].size).astype(np.float32)
        scores += model.votes[stumps].T @ block
    return PixelScores.from_logits(np.ascontiguousarray(scores.T).reshape(*fired.shape[1:], -1))
