"""A photo's class probabilities at every pixel: the pixel model's, and the joint model's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from holistic.dense.head import DenseHead
from holistic.dense.scale import Scale
from holistic.dense.views import Grid, View
from holistic.features.patches import Patches
from holistic.features.scores import STEP, PixelScores
from holistic.instances.grouper import Grouper
from holistic.joint.evidence import Evidence
from holistic.joint.model import Answer, JointModel
from holistic.joint.refinement import refine
from holistic.parallel import thread_map
from holistic.pipeline.tiles import Tile, unpacked
from holistic.probabilities import ProbabilityMap
from holistic.segments.regions import Regions
from holistic.unaries.unary import pooled_unary
from holistic.windows import Shape, Window

_MOSAIC = 2
"""A picture over twice as long as any training photo is unlike them in its overview."""


@dataclass(frozen=True)
class Dense:
    """A dense `head` and its `scale`. Its training photos were at most so `longest` at that scale.

    If they all had the same bands beyond RGB bytes, it needs that `layout`. With a `grouper`,
    the head's last output is the interior of objects.
    """

    head: DenseHead
    scale: Scale
    longest: int
    layout: str | None
    grouper: Grouper | None = None


@dataclass(frozen=True)
class DenseOutputs:
    """The probabilities of a photo's `classes`, and of lying in an object's `interior`.

    In a picture that `is_mosaic`, the overview is not trusted.
    """

    classes: ProbabilityMap
    interior: ProbabilityMap | None = None
    is_mosaic: bool = False

    @classmethod
    def empty(
        cls, classes: int, working: Shape, shape: Shape, has_interior: bool, is_mosaic: bool = False
    ) -> DenseOutputs:
        interior = ProbabilityMap(2, working, shape) if has_interior else None
        return cls(ProbabilityMap(classes, working, shape), interior, is_mosaic)

    def add(self, window: Window, outputs: np.ndarray, sharpness: float = 1.0) -> None:
        self.classes.add(window, outputs[: self.classes.classes], sharpness)
        if self.interior:
            self.interior.add(window, np.array([np.zeros_like(outputs[-1]), outputs[-1]]))


@dataclass(frozen=True)
class Overview:
    """What the stages made of a photo of some `shape`, and of its small RGB `image`."""

    shape: Shape
    image: np.ndarray
    patches: Patches | None
    pixels: PixelScores
    regions: Regions
    evidence: Evidence


@dataclass(frozen=True)
class Tiling:
    """A photo's `working` size, and a function for each of its tiles that fetches it."""

    working: Shape
    readers: Sequence[Callable[[], Tile]]

    @classmethod
    def of(cls, tiles: Sequence[Tile], overview: np.ndarray) -> Tiling:
        tiles = tiles or [Tile.of_overview(overview)]
        return cls(
            tiles[0].working.shape, [partial(tiles.__getitem__, k) for k in range(len(tiles))]
        )


def _grid(levels: np.ndarray, unit: float | np.ndarray, covered: Window, tile: Window) -> Grid:
    step = covered.shape[0] / levels.shape[0], covered.shape[1] / levels.shape[1]
    return Grid(levels, unit, (covered.top - tile.top, covered.left - tile.left), step)


def view_of(tile: Tile, patches: Patches | None, pixels: PixelScores | None) -> View:
    """With the overview's `patches` if it has none of its own; or else with the `pixels`' guess."""
    own = guess = None
    if tile.patches_npy and tile.units_npy:
        own = _grid(unpacked(tile.patches_npy), unpacked(tile.units_npy), tile.window, tile.window)
    elif patches:
        own = _grid(*patches.in_context(), tile.working, tile.window)
    elif pixels:
        guess = _grid(pixels.negative_log, -STEP, tile.working, tile.window)
    bands = unpacked(tile.bands_npy) if tile.bands_npy else None
    return View(unpacked(tile.image_npy), bands, own, guess)


def _probabilities(
    dense: Dense | None,
    seen: Overview,
    tiling: Tiling,
    offsets: np.ndarray | None = None,
    sharpness: float = 1.0,
) -> DenseOutputs:
    classes = seen.pixels.negative_log.shape[2]
    is_mosaic = dense is not None and max(tiling.working) > _MOSAIC * dense.longest
    has_interior = bool(dense and dense.grouper)
    found = DenseOutputs.empty(classes, tiling.working, seen.shape, has_interior, is_mosaic)

    def add(read: Callable[[], Tile]) -> None:
        tile = read()
        if dense:
            logits = dense.head(view_of(tile, seen.patches, None if is_mosaic else seen.pixels))
        else:
            logits = seen.pixels.log_probabilities(np.arange(classes), tile.window.shape)
        if offsets is not None and not is_mosaic:
            segment = tile.window.labels_from(seen.regions.segment, tiling.working)
            tables = np.pad(offsets, ((0, 256 - len(offsets)), (0, 0))).T.copy()
            for plane, table in zip(logits[:classes], tables, strict=True):
                plane += cv2.LUT(segment, table)
        found.add(tile.window, logits, sharpness)

    thread_map(add, tiling.readers)
    return found


def pixel_probabilities(dense: Dense | None, seen: Overview, tiling: Tiling) -> DenseOutputs:
    """The dense head's or, without one, those of the overview's cells."""
    return _probabilities(dense, seen, tiling)


def decode(
    model: JointModel, dense: Dense | None, seen: Overview, tiling: Tiling
) -> tuple[DenseOutputs, Answer]:
    """The joint model's answer, and the pixels' probabilities given it."""
    answer = model.infer(seen.evidence)
    if not (shift := model.shift):
        labels = refine(
            seen.image, answer.segment[seen.regions.segment], seen.pixels, model.loyalty
        )
        certain = ProbabilityMap.certain(labels, seen.evidence.unary.shape[1], seen.shape)
        return DenseOutputs(certain), answer
    offsets = None
    if shift.belief:
        pooled = pooled_unary(seen.regions, seen.pixels).log_probabilities
        offsets = shift.offsets(answer.segment_beliefs, pooled)
    return _probabilities(dense, seen, tiling, offsets, shift.sharpness), answer
