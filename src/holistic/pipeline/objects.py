"""A photo's instances, from its pixels' classes and the boxes that the joint model weighed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holistic.boxes import MATCH_OVERLAP, overlap, rescale
from holistic.detection.detections import Detections
from holistic.features.grid import blur
from holistic.instance_map import Extents, InstanceMap
from holistic.instances.fragments import CLASS_SPAN, Fragments, cut
from holistic.instances.grouper import Cues
from holistic.instances.shapes import from_shapes, owners
from holistic.joint.evidence import Evidence
from holistic.pipeline.pixels import Dense, DenseOutputs, Overview
from holistic.probabilities import ProbabilityMap
from holistic.sample import VOID
from holistic.windows import Shape, Window

_SMOOTHING = 1.0
"""In pixels. Without it, noise in the interior would make a hill of every few pixels."""
_SMOOTHING_REACH = 4
_WITHOUT_INSTANCE = 0.5
"""A box that no instance bears out keeps this share of its probability."""


def fragments_of(
    pixels: ProbabilityMap,
    interior: ProbabilityMap | None,
    objects: Sequence[int],
    boxes: Detections | None = None,
) -> Fragments:
    """At the working size. Any `boxes` cut them too."""
    kinds = np.zeros(VOID + 1, np.int32)
    kinds[list(objects)] = np.add(objects, 1)

    def read(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        labels, confidence = pixels.best_in(window, pixels.working)
        kind = kinds[labels]
        if boxes:
            kind += CLASS_SPAN * owners(boxes, window, labels)
        depth = np.zeros(window.shape, np.float32)
        if interior:
            outer = window.grown(_SMOOTHING_REACH, pixels.working)
            depth = blur(interior.plane(1, outer), _SMOOTHING)[window.within(outer)].copy()
        return kind, depth, confidence / np.float32(255)

    return cut(pixels.working, read)


def cues_of(
    evidence: Evidence, probability: np.ndarray, overview: Shape, working: Shape, window: Window
) -> Cues:
    """For a `window` of the photo at its `working` size. Boxes have that `probability`."""
    assert evidence.cues is not None
    start = np.tile([window.left, window.top], 2)
    grid = evidence.cues.astype(float)
    grid[..., :4] = rescale(grid[..., :4], (1, 1), working) - start
    frame = np.array([0, 0, working[1], working[0]]) - start
    corners = rescale(evidence.corners, overview, working) - start
    return Cues(grid, frame, corners, evidence.label, probability)


@dataclass(frozen=True)
class RankedBoxes:
    """A model's boxes at the photo's size, best first, and which of them are `on`."""

    corners: np.ndarray
    label: np.ndarray
    probability: np.ndarray
    on: np.ndarray


class ObjectFinder:
    """It finds the `objects` in a photo's `outputs`, by the instance head or else by shape masks.

    The boxes in the `evidence` of its `overview` each have a `probability`, and some are `on`.
    """

    def __init__(
        self,
        dense: Dense | None,
        outputs: DenseOutputs,
        objects: Sequence[int],
        overview: Overview,
        probability: np.ndarray,
        on: np.ndarray,
    ) -> None:
        self._grouper = dense.grouper if dense and outputs.interior else None
        self.has_head = self._grouper is not None
        self._pixels, self._evidence = outputs.classes, overview.evidence
        self._overview = overview.image.shape[0], overview.image.shape[1]
        self._probability, self._on = probability, on & (not outputs.is_mosaic)
        boxes = None if self._grouper else self._shapes()
        self._fragments = fragments_of(outputs.classes, outputs.interior, objects, boxes)

    def _shapes(self) -> Detections:
        """The boxes that are on, at the working size, with their probability as their score."""
        evidence = self._evidence
        rows = evidence.variable[kept := self._on[evidence.variable]]
        corners = rescale(evidence.corners[rows], self._overview, self._pixels.working)
        scores = self._probability[rows], evidence.margin[rows]
        return Detections(corners, evidence.label[rows], *scores, evidence.shape[kept])

    def instances(self, separate: bool = True) -> InstanceMap:
        """Unless it is to `separate` them, the head takes each connected piece for an object."""
        if not self._grouper:
            return from_shapes(self._fragments, self._shapes().score)
        working, cues = self._pixels.working, None
        if self._grouper.reads_cues:
            where = self._overview, working, Window.whole(working)
            cues = cues_of(self._evidence, self._probability, *where)
        return self._grouper(self._fragments, cues, separate)

    def boxes(self, instances: InstanceMap, extents: Extents) -> RankedBoxes:
        """With a head, they are its instances' extents. The CRF's other boxes stay candidates."""
        corners = rescale(self._evidence.corners, self._overview, self._pixels.shape)
        weighed = [corners, self._evidence.label, self._probability, self._on]
        if self.has_head:
            on = np.arange(len(instances.label)) < instances.accepted
            own = [extents.corners, instances.label, instances.probability, on]
            fit = overlap(corners, extents.corners[on]) * (weighed[1][:, None] == own[1][on])
            other = fit.max(axis=1, initial=0) < MATCH_OVERLAP
            weighed[2:] = _WITHOUT_INSTANCE * self._probability, np.zeros_like(self._on)
            weighed = [
                np.concatenate([ours[extents.areas > 0], theirs[other]])
                for ours, theirs in zip(own, weighed, strict=True)
            ]
        order = np.argsort(-weighed[2], kind="stable")
        return RankedBoxes(*(column[order] for column in weighed))
